package io.davit.lab.bench;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.List;

/** Measures, and writes rows for docs/performance.md. A missed target is a row, not a failure. */
final class Figures {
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

  static void atMost(
      String work, double ours, String unit, String base, double theirs, double factor) {
    row(
        work,
        figure(ours, unit),
        base + " " + figure(theirs, unit),
        "%.2f ×".formatted(ours / theirs),
        "≤ " + plain(factor) + " ×",
        ours <= factor * theirs);
  }

  static void under(String work, double ours, String unit, double limit) {
    row(work, figure(ours, unit), "", "", "≤ " + figure(limit, unit), ours <= limit);
  }

  static String figure(double value, String unit) {
    return new BigDecimal(value).round(new MathContext(3)).toPlainString() + " " + unit;
  }

  static void row(
      String work, String ours, String against, String ratio, String target, boolean met) {
    String row =
        "| "
            + String.join(" | ", work, ours, against, ratio, target, met ? "met" : "**missed**")
            + " |\n";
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

  private static String plain(double value) {
    return BigDecimal.valueOf(value).stripTrailingZeros().toPlainString();
  }
}
