package io.davit.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The parts of a report for people that follow its table. */
final class Sections {
  private static final int MAX_NAMES = 5;

  private Sections() {}

  /** Prints nothing if there is no entry. */
  static void print(PrintWriter out, String heading, Stream<String> entries) {
    String body = entries.map(entry -> entry.indent(2)).collect(Collectors.joining());
    if (!body.isEmpty()) {
      out.print("\n" + heading + ":\n" + printable(body));
    }
  }

  /** Tenants write some of a report's words, which must not steer the operator's terminal. */
  static String printable(String text) {
    return text.replaceAll("[\\p{Cc}&&[^\n]]", " ");
  }

  /** Returns each remark with the names of those that have it, since hundreds often share one. */
  static <T> Map<String, List<String>> byRemark(
      List<T> items, Function<T, String> name, Function<T, List<String>> remarks) {
    Map<String, List<String>> names = new LinkedHashMap<>();
    for (T item : items) {
      for (String remark : remarks.apply(item)) {
        names.computeIfAbsent(remark, key -> new ArrayList<>()).add(name.apply(item));
      }
    }
    return names;
  }

  static String some(List<String> names) {
    return names.size() <= MAX_NAMES
        ? String.join(", ", names)
        : String.join(", ", names.subList(0, MAX_NAMES))
            + " and "
            + (names.size() - MAX_NAMES)
            + " more (-o json lists all)";
  }
}
