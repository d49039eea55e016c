package io.davit.plugins.azurefile.model;

import static java.time.ZoneOffset.UTC;

import io.davit.api.ErrorKind;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Optional;

/**
 * The id of a share's snapshot. A request with an empty id would be for the share itself, so an id
 * is never passed around as text.
 */
public record SnapshotTime(Instant instant) {
  private static final DateTimeFormatter FORM =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSSSSS'Z'").withZone(UTC);

  /** Reads exactly what Azure writes, such as {@code 2026-01-30T11:06:35.0000000Z}. */
  public static Optional<SnapshotTime> parse(String text) {
    try {
      return Optional.of(new SnapshotTime(FORM.parse(text, Instant::from)))
          .filter(time -> time.toString().equals(text));
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
  }

  /** Reads a time that Azure has reported. */
  public static SnapshotTime reported(String text) {
    return parse(text)
        .orElseThrow(() -> ErrorKind.UNAVAILABLE.error("Azure names a snapshot by no valid time"));
  }

  @Override
  public String toString() {
    return FORM.format(instant);
  }
}
