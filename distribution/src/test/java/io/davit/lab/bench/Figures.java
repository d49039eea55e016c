package io.davit.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Collections;
import java.util.List;

/**
 * Measures, and writes rows for docs/performance.md. A row gives the median and the range of its
 * runs, and a ratio is that of two medians. A missed target is a row, not a failure.
 */
final class Figures {
  /** The fewest runs that a row may rest on. */
  static final int MIN_RUNS = 3;

  private Figures() {}

  static double millis(Runnable work) {
    long began = System.nanoTime();
    work.run();
    return (System.nanoTime() - began) / 1e6;
  }

  static void pause(Duration duration) {
    try {
      Thread.sleep(duration.toMillis());
    } catch (InterruptedException e) {
      throw new IllegalStateException(e);
    }
  }

  static double median(List<Double> values) {
    return values.stream().sorted().toList().get(values.size() / 2);
  }

  static double peakMib(long pid) {
    return Double.parseDouble(Shell.bash("awk '/^VmHWM/ { print $2 }' /proc/" + pid + "/status"))
        / 1024;
  }

  /** Writes a row whose target is at most {@code factor} times the figure of {@code base}. */
  static void atMost(
      String work,
      List<Double> ours,
      String unit,
      String base,
      List<Double> theirs,
      double factor) {
    double ratio = median(ours) / median(theirs);
    row(
        work,
        figure(ours, unit),
        base + " " + figure(theirs, unit),
        "%.2f ×".formatted(ratio),
        "≤ " + plain(factor) + " ×",
        ratio <= factor);
  }

  /**
   * Writes a row of times whose target is at least {@code factor} times the speed of {@code base}.
   */
  static void asFast(
      String work,
      List<Double> ours,
      String unit,
      String base,
      List<Double> theirs,
      double factor) {
    double speed = median(theirs) / median(ours);
    row(
        work,
        figure(ours, unit),
        base + " " + figure(theirs, unit),
        rounded(speed) + " × its speed",
        "≥ " + plain(factor) + " ×",
        speed >= factor);
  }

  /** Writes a row with a limit that every run must keep. A count has the unit "". */
  static void under(String work, List<Double> ours, String unit, double limit) {
    String target = ("≤ " + plain(limit) + " " + unit).strip();
    row(work, figure(ours, unit), "", "", target, Collections.max(ours) <= limit);
  }

  /** Writes a row that has no target. */
  static void alone(String work, List<Double> ours, String unit) {
    write(work, figure(ours, unit), "", "", "", "");
  }

  /** Returns the median and the range, as in "311 ms (298–340)". */
  static String figure(List<Double> runs, String unit) {
    assertThat(runs).as("the runs of a figure").hasSizeGreaterThanOrEqualTo(MIN_RUNS);
    return "%s (%s–%s)"
        .formatted(
            (rounded(median(runs)) + " " + unit).strip(),
            rounded(Collections.min(runs)),
            rounded(Collections.max(runs)));
  }

  static void row(
      String work, String ours, String against, String ratio, String target, boolean met) {
    write(work, ours, against, ratio, target, met ? "met" : "**missed**");
  }

  private static void write(String... cells) {
    String row = "| " + String.join(" | ", cells) + " |\n";
    System.out.print(row);
    try {
      Files.writeString(
          Archive.ROOT.resolve("distribution/target/figures.md"),
          row,
          StandardOpenOption.CREATE,
          StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String rounded(double value) {
    return new BigDecimal(value).round(new MathContext(3)).toPlainString();
  }

  private static String plain(double value) {
    return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
  }
}
