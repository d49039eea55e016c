package io.davit.core.internal.mirror;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reads the lines of one run of a pass, as {@code pass.sh} describes them. Each line stands alone,
 * so the end of a log is enough. Thread-safe.
 */
public final class PassOutput {
  private static final int KEPT_LINES = 10;
  private static final String NUMBER = "(\\d{1,18})";
  private static final Pattern PROGRESS =
      Pattern.compile("davit progress %1$s %1$s %1$s (.+)".formatted(NUMBER));
  private static final Pattern DONE =
      Pattern.compile("davit done (yes|no) %1$s %1$s %1$s %1$s".formatted(NUMBER));
  private static final Pattern FAILED =
      Pattern.compile("davit failed (NO_ROOM|UNSUPPORTED|UNAVAILABLE|IN_USE|FAILED) (.+)");
  private static final String NOTICE = "davit notice ";

  private final Consumer<PassProgress> progress;
  private final Consumer<String> notices;
  private final Deque<String> otherLines = new ArrayDeque<>();
  private long heardAt = System.nanoTime();
  private @Nullable PassResult result;
  private @Nullable StorageException failure;

  public PassOutput(Consumer<PassProgress> progress, Consumer<String> notices) {
    this.progress = progress;
    this.notices = notices;
  }

  /** Takes a line of the standard output or error, once. */
  public synchronized void accept(String line) {
    heardAt = System.nanoTime();
    Matcher step = PROGRESS.matcher(line);
    Matcher done = DONE.matcher(line);
    Matcher failed = FAILED.matcher(line);
    if (step.matches()) {
      progress.accept(progressOf(step));
    } else if (done.matches()) {
      result =
          new PassResult(
              done.group(1).equals("yes"),
              number(done, 2),
              number(done, 3),
              number(done, 4),
              Duration.ofMillis(number(done, 5)));
    } else if (failed.matches()) {
      if (failure == null) {
        failure = ErrorKind.valueOf(failed.group(1)).error("%s", failed.group(2));
      }
    } else if (line.startsWith(NOTICE)) {
      notices.accept(line.substring(NOTICE.length()));
    } else if (!line.isBlank()) {
      otherLines.addLast(line);
      if (otherLines.size() > KEPT_LINES) {
        otherLines.removeFirst();
      }
    }
  }

  /** Fails if the pass has got no further for so long, as when a volume's server is gone. */
  public synchronized void requireProgressWithin(Duration timeout) {
    if (Duration.ofNanos(System.nanoTime() - heardAt).compareTo(timeout) > 0) {
      throw ErrorKind.UNAVAILABLE.error(
          "the copy has made no progress for %d s; is a volume's server gone?",
          timeout.toSeconds());
    }
  }

  /** Returns why the pass has failed, if it has said so. One that was killed has not. */
  public synchronized Optional<StorageException> failure() {
    return Optional.ofNullable(failure).map(this::withOtherLines);
  }

  /** Returns the result of a pass that has ended, or throws why it has none. */
  public synchronized PassResult result(int exitCode) {
    if (exitCode == 0 && failure == null && result != null) {
      return result;
    }
    throw failure()
        .orElseGet(
            () -> withOtherLines(ErrorKind.FAILED.error("the copy ended with code %d", exitCode)));
  }

  private StorageException withOtherLines(StorageException error) {
    return otherLines.isEmpty() ? error : error.withDetail(String.join("\n", otherLines));
  }

  private static PassProgress progressOf(Matcher line) {
    long total = number(line, 2);
    return new PassProgress(
        line.group(4),
        total == 0 ? OptionalLong.empty() : OptionalLong.of(Math.min(number(line, 1), total)),
        total == 0 ? OptionalLong.empty() : OptionalLong.of(total),
        Duration.ofMillis(number(line, 3)));
  }

  private static long number(Matcher match, int group) {
    return Long.parseLong(match.group(group));
  }
}
