package io.davit.cli;

import java.time.Duration;
import java.util.Locale;

/** Measured sizes and times, rounded for people. */
final class Amounts {
  private static final String UNITS = "KMGTPE";

  private Amounts() {}

  /** Returns text such as {@code 512}, {@code 1.5Gi} or {@code 340Mi}. */
  static String bytes(long count) {
    double number = (double) count;
    int power = 0;
    while (number >= 1023.5) {
      number /= 1024;
      power++;
    }
    return power == 0
        ? String.valueOf(count)
        : String.format(Locale.ROOT, number < 9.95 ? "%.1f" : "%.0f", number).replace(".0", "")
            + UNITS.charAt(power - 1)
            + "i";
  }

  /** Returns text such as {@code 1 volume} or {@code 50 volumes}. */
  static String counted(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }

  /** Returns text such as {@code 45s}, {@code 3m20s} or {@code 26h5m}. */
  static String time(Duration time) {
    if (time.toHours() > 0) {
      return time.toHours() + "h" + time.toMinutesPart() + "m";
    }
    return (time.toMinutes() > 0 ? time.toMinutes() + "m" : "") + time.toSecondsPart() + "s";
  }
}
