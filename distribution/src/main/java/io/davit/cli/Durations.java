package io.davit.cli;

import java.time.Duration;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/** Reads the value of any option that is a {@link Duration}. */
final class Durations {
  private static final String PART = "(\\d{1,9})(ms|s|m|h)";

  private Durations() {}

  /** Reads {@code 500ms}, {@code 90s}, {@code 1h30m}, or a bare number of seconds. */
  static Duration parse(String text) {
    String withUnit = text.matches("\\d+") ? text + "s" : text;
    Duration total = Duration.ZERO;
    if (withUnit.matches("(" + PART + "){1,4}")) {
      Matcher part = Pattern.compile(PART).matcher(withUnit);
      while (part.find()) {
        long count = Long.parseLong(part.group(1));
        total =
            total.plus(
                switch (part.group(2)) {
                  case "ms" -> Duration.ofMillis(count);
                  case "s" -> Duration.ofSeconds(count);
                  case "m" -> Duration.ofMinutes(count);
                  default -> Duration.ofHours(count);
                });
      }
    }
    if (total.isZero() || total.toDays() > 365) {
      throw new TypeConversionException(
          "\"" + text + "\" is not a time from 1ms to a year: write it like 500ms, 90s or 1h30m");
    }
    return total;
  }
}
