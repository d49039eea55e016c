package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How far a copy has come.
 *
 * @param source the {@link Original#name} of what it reads
 * @param doneBytes the room that it takes so far
 * @param writtenAt for a whole copy, a moment at which the source had this content
 * @param totalBytes the room that the source takes
 * @param isBlank says of a whole copy that its source had never been written
 */
record CopyStatus(
    State state,
    String source,
    long sizeBytes,
    long doneBytes,
    Instant writtenAt,
    long totalBytes,
    boolean isBlank,
    int exitCode,
    String message) {
  private static final Pattern OUTPUT =
      Pattern.compile(
          """
          (idle|running|whole|failed) (\\S*)
          copy (\\d{1,18}) (\\d{1,14}) (\\d{1,4}) (\\d{1,12})\\.(\\d{1,9})
          source (\\d{1,14}) (\\d{1,4})
          (?:(\\d{1,3})(.*)|(blank)\\n)?""",
          Pattern.DOTALL);

  enum State {
    /** Nothing works on it: it has just been begun, or its host has restarted. */
    IDLE,
    RUNNING,
    WHOLE,
    FAILED
  }

  /** Reads what {@code copy_survey} prints. */
  static Optional<CopyStatus> parse(String output) {
    if (output.isEmpty()) {
      return Optional.empty();
    }
    Matcher parts = OUTPUT.matcher(output);
    if (!parts.matches()) {
      throw ErrorKind.FAILED
          .error("the target host's report on a copy cannot be read")
          .withDetail(output);
    }
    boolean failed = parts.group(10) != null;
    return Optional.of(
        new CopyStatus(
            State.valueOf(parts.group(1).toUpperCase(Locale.ROOT)),
            parts.group(2),
            number(parts, 3),
            number(parts, 4) * number(parts, 5),
            Instant.ofEpochSecond(number(parts, 6), number(parts, 7)),
            number(parts, 8) * number(parts, 9),
            parts.group(12) != null,
            failed ? (int) number(parts, 10) : 0,
            failed ? parts.group(11).strip() : ""));
  }

  private static long number(Matcher parts, int group) {
    return Long.parseLong(parts.group(group));
  }
}
