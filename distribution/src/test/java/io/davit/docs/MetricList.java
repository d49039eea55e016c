package io.davit.docs;

import io.davit.lab.support.Archive;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** The list of all metrics in docs/monitoring.md. */
public final class MetricList {
  private static final Pattern NAME = Pattern.compile("\\b(davit|jvm)_[a-z_]+");

  private MetricList() {}

  /** Returns the names in the first column of the page's tables. */
  public static List<String> documented() throws IOException {
    return Files.readAllLines(Archive.ROOT.resolve("docs/monitoring.md")).stream()
        .filter(line -> line.startsWith("| `"))
        .flatMap(row -> namesIn(row.substring(0, row.indexOf(" | "))).stream())
        .toList();
  }

  public static List<String> namesIn(String text) {
    return NAME.matcher(text).results().map(MatchResult::group).distinct().toList();
  }

  /** Returns the name under which a series is listed: a timer has three. */
  public static String family(String series) {
    return series.replaceFirst("(?<=_seconds)_(count|sum|max)$", "");
  }
}
