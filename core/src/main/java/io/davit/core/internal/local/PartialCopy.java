package io.davit.core.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.HostFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Optional;

/**
 * A volume or snapshot that is being copied. It is built in a folder of its own, and takes its
 * place by one rename when it is whole and on the disk.
 *
 * <p>A long copy is the work of {@code copy.sh}, which outlives this process. It holds a lock for
 * as long as it runs, by which any process can wait for it or learn that it was killed.
 */
record PartialCopy(Commands commands, HostFiles files, LocalVolume goal) {
  private static final Duration LONGEST_WAIT = Duration.ofSeconds(5);
  private static final int STILL_LOCKED = 75;
  private static final String PROMISE = "size";

  /** Returns where the copy is built. */
  LocalVolume draft() {
    return goal.at(file("copy"));
  }

  /** Returns whether an earlier try with this token began it. */
  boolean belongsTo(String token) {
    return text("wanted").equals(Optional.of(token));
  }

  /** Returns the size that an unfinished copy will have, or 0 if there is none. */
  static long promisedBytes(HostFiles files, LocalVolume goal) {
    return files
        .read(goal.partial().resolve(PROMISE))
        .map(content -> new String(content, UTF_8))
        .filter(digits -> digits.matches("\\d+"))
        .map(Long::parseLong)
        .orElse(0L);
  }

  /** Removes what there is but the promise of room, and makes an empty draft. */
  void reset(Request request, long sizeBytes) {
    stop(request);
    files.list(goal.partial()).stream()
        .filter(entry -> !entry.equals(file(PROMISE)))
        .forEach(files::removeTree);
    files.write(file(PROMISE), Long.toString(sizeBytes).getBytes(UTF_8));
    files.createDirectories(draft().folder());
  }

  /** Starts to copy in the background, into an empty draft. */
  void start(String token, Path source, Path target, boolean reflinks) {
    files.createFile(file("lock"));
    files.write(file("wanted"), token.getBytes(UTF_8));
    commands
        .run(
            Command.of("flock", file("lock").toString(), "setsid", "--fork", "sh", "-c", script())
                .withArguments("davit-copy", goal.partial().toString(), source.toString())
                .withArguments(target.toString(), Boolean.toString(reflinks)))
        .orThrow();
  }

  /** Returns whether the copy was killed before its end. */
  boolean isDead() {
    return endsWithin(Duration.ZERO) && !Files.exists(file("whole")) && text("failed").isEmpty();
  }

  /** Returns once the draft's data is whole, or throws how far it has come. */
  void await(Request request, String source) {
    if (!endsWithin(waitOf(request))) {
      long total = bytes("total");
      throw new CopyInProgressException(Math.min(bytes("done"), total), total);
    }
    if (!Files.exists(file("whole"))) {
      throw text("failed")
          .map(cause -> failure(source, cause))
          .orElseGet(() -> new CopyInProgressException(0, bytes("total")));
    }
  }

  /** Puts the draft, which has its record, in its place. */
  void publish() {
    try {
      Files.move(draft().folder(), goal.folder(), StandardCopyOption.ATOMIC_MOVE);
    } catch (IOException e) {
      throw files.failure("create", goal.folder(), e);
    }
  }

  /** Stops the copy, and removes all that has not been published. It needs no free space. */
  void discard(Request request) {
    stop(request);
    files.removeTree(goal.partial());
  }

  private void stop(Request request) {
    if (!Files.exists(goal.partial())) {
      return;
    }
    files.removeTree(file("wanted"));
    if (!endsWithin(waitOf(request))) {
      throw ErrorKind.BUSY.error("the copy in %s has not stopped yet", goal.partial());
    }
    // Otherwise a power cut could bring back "wanted" and "whole" beside half the data, or undo
    // the rename of a copy that has been reported.
    sync(goal.partial());
    sync(requireNonNull(goal.folder().getParent()));
  }

  void sync(Path path) {
    try (FileChannel channel = FileChannel.open(path)) {
      channel.force(true);
    } catch (IOException e) {
      throw files.failure("sync", path, e);
    }
  }

  /** Returns the error for what {@code cp} or {@code copy.sh} has printed. */
  static StorageException failure(String source, String cause) {
    return kindOf(cause)
        .error("cannot copy %s: %s", source, cause.isBlank() ? "cp was killed" : summary(cause));
  }

  /** Leaves out the middle of a long path. */
  private static String summary(String cause) {
    return cause.replaceFirst("^(.{300}).{4,}(.{200})$", "$1...$2");
  }

  static ErrorKind kindOf(String cause) {
    // Only the end of a line counts, since the rest may be a file's name.
    String first = cause.lines().findFirst().orElse("");
    if (first.matches("No space left .*|.*: (No space left on device|Disk quota exceeded)")) {
      return ErrorKind.NO_ROOM;
    }
    // Not DENIED, which would keep the request and its hold on the source.
    return first.endsWith(" changed during the copy") ? ErrorKind.IN_USE : ErrorKind.FAILED;
  }

  private boolean endsWithin(Duration limit) {
    if (!Files.exists(file("lock"))) {
      return true;
    }
    CommandResult result =
        commands.run(
            Command.of("flock", "--shared", "--timeout", Double.toString(limit.toMillis() / 1e3))
                .withArguments("--conflict-exit-code", Integer.toString(STILL_LOCKED))
                .withArguments(file("lock").toString(), "true"));
    return result.exitCode() != STILL_LOCKED && result.orThrow().succeeded();
  }

  private static Duration waitOf(Request request) {
    Duration half = request.remaining().dividedBy(2);
    return half.compareTo(LONGEST_WAIT) < 0 ? half : LONGEST_WAIT;
  }

  private long bytes(String name) {
    return text(name).filter(kib -> kib.matches("\\d{1,15}")).map(Long::parseLong).orElse(0L) << 10;
  }

  private Optional<String> text(String name) {
    return files.read(file(name)).map(content -> new String(content, UTF_8).strip());
  }

  private Path file(String name) {
    return goal.partial().resolve(name);
  }

  private static String script() {
    try (InputStream in = requireNonNull(PartialCopy.class.getResourceAsStream("copy.sh"))) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
