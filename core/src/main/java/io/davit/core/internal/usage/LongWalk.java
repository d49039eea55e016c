package io.davit.core.internal.usage;

import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.usage.Walkers.Walker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Measures a large tree with a {@code du} that outlives this process, and keeps the result in a
 * file. That has the times at which the walk began and ended, and between them what du printed.
 */
record LongWalk(Path folder, Tree tree) {
  private static final Duration LIMIT = Duration.ofHours(1);

  /** A result is fresh for this many times as long as it took, which bounds the load. */
  private static final int REST_FACTOR = 50;

  private static final Duration LEAST_REST = Duration.ofSeconds(10);

  /** How long a result still serves after that, beyond the time that its successor needs. */
  private static final Duration GRACE = Duration.ofMinutes(10);

  private static final int MAX_WALKS = 8;

  /** Counts only recent ones, so that walks that hang on dead mounts do not stop all others. */
  private static final int MAX_RECENT_WALKS = 2;

  private static final Duration RECENT = Duration.ofMinutes(1);
  private static final long POLL_MILLIS = 50;

  // Each du has a limit of its own, so that a walk that is too long is on record as a failure.
  private static final String SCRIPT =
      """
      out=$1 each=$2 vanished=$3; shift 3
      umask 077
      count() { timeout --foreground "$each" nice du -sxD "$@" 2>&1 | grep -av "$vanished\\$" | cut -f1 | head -n 2; }
      result=$(date +%s%3N; count -B1 "$@"; count --inodes "$@"; date +%s%3N)
      printf '%s\\n' "$result" > "$out.$$" && mv "$out.$$" "$out"
      """;

  private static final Pattern RESULT = Pattern.compile("(?s)(\\d{1,15})\\n(.*?)\\n?(\\d{13,15})");
  private static final Pattern FIGURES = Pattern.compile("(\\d{1,18})\\n(\\d{1,18})");

  /** What the last walk found; nothing, if it could not read the whole tree. */
  record Result(Optional<TreeSize> size, Duration took, Duration age) {
    boolean isFresh() {
      return age.compareTo(rest()) < 0;
    }

    private boolean serves() {
      return !age.isNegative() && age.compareTo(rest().plus(took).plus(GRACE)) < 0;
    }

    private Duration rest() {
      return LEAST_REST.plus(took.multipliedBy(REST_FACTOR));
    }
  }

  /** Returns the last result, unless it is too old to show. */
  Optional<Result> last() {
    try {
      return PrivateFiles.readText(file())
          .map(RESULT::matcher)
          .filter(Matcher::matches)
          .map(LongWalk::parse)
          .filter(Result::serves);
    } catch (StorageException e) {
      return Optional.empty();
    }
  }

  /** Begins a walk unless one is running, and waits for it until a {@link System#nanoTime}. */
  void renew(long deadline) throws InterruptedException {
    if (!Files.isWritable(PrivateFiles.createDirectories(folder))) {
      return;
    }
    Optional<Process> walk = Optional.empty();
    while (walk.isEmpty()) {
      synchronized (LongWalk.class) {
        List<Walker> walks = Walkers.running().stream().filter(this::isOfThisHome).toList();
        if (walks.stream().anyMatch(other -> other.root().equals(tree.root().toString()))) {
          return;
        }
        walk = hasRoom(walks) ? Optional.of(start()) : Optional.empty();
      }
      if (walk.isEmpty()) {
        if (System.nanoTime() - deadline > 0) {
          return;
        }
        Thread.sleep(POLL_MILLIS);
      }
    }
    walk.get().waitFor(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
  }

  /** Drops the result, which a newer look has outdated. */
  void forget() {
    if (Files.isWritable(folder)) {
      PrivateFiles.delete(file());
    }
  }

  private boolean isOfThisHome(Walker walker) {
    return walker.arguments().contains(folder.toString());
  }

  private static boolean hasRoom(List<Walker> walks) {
    Instant recently = Instant.now().minus(RECENT);
    return walks.size() < MAX_WALKS
        && walks.stream().filter(walk -> walk.began().isAfter(recently)).count() < MAX_RECENT_WALKS;
  }

  private Process start() {
    removeOldResults();
    List<String> script = new ArrayList<>(List.of("sh", "-c", SCRIPT, folder.toString()));
    script.add(file().toString());
    script.add(Long.toString(LIMIT.toSeconds() / 2 - 1));
    script.add(ShortWalk.VANISHED);
    tree.mountPatterns().forEach(mount -> script.add("--exclude=" + mount));
    script.add(tree.root().toString());
    return Walkers.start(
        Walkers.command(tree.root(), LIMIT, script)
            .redirectOutput(ProcessBuilder.Redirect.DISCARD));
  }

  private void removeOldResults() {
    Instant oldest = Instant.now().minus(LIMIT.multipliedBy(REST_FACTOR + 2));
    for (Path result : PrivateFiles.list(folder)) {
      try {
        if (Files.getLastModifiedTime(result).toInstant().isBefore(oldest)) {
          Files.delete(result);
        }
      } catch (IOException e) {
        // Another process has just renamed or removed it.
      }
    }
  }

  private Path file() {
    return folder.resolve(Names.digest(tree.root().toString(), 32));
  }

  private static Result parse(Matcher result) {
    long began = Long.parseLong(result.group(1));
    long ended = Long.parseLong(result.group(3));
    return new Result(
        Optional.of(FIGURES.matcher(result.group(2)))
            .filter(Matcher::matches)
            .map(n -> new TreeSize(Long.parseLong(n.group(1)), Long.parseLong(n.group(2)))),
        Duration.ofMillis(Math.max(0, ended - began)),
        Duration.ofMillis(System.currentTimeMillis() - ended));
  }
}
