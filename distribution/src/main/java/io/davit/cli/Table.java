package io.davit.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;

/** Columns that line up, with {@code -} for an empty cell. */
final class Table {
  private final List<List<String>> rows = new ArrayList<>();

  Table(List<String> headings) {
    add(headings);
  }

  void add(List<String> cells) {
    rows.add(cells.stream().map(Table::printable).toList());
  }

  void print(PrintWriter out) {
    int[] widths = new int[rows.get(0).size()];
    for (List<String> row : rows) {
      for (int i = 0; i < widths.length; i++) {
        widths[i] = Math.max(widths[i], row.get(i).length());
      }
    }
    for (List<String> row : rows) {
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        line.append(row.get(i)).append(" ".repeat(widths[i] - row.get(i).length() + 3));
      }
      out.print(line.toString().stripTrailing() + "\n");
    }
    out.flush();
  }

  /** Keeps a server's words from steering the terminal. */
  static String printable(String cell) {
    StringBuilder text = new StringBuilder();
    cell.chars().forEach(c -> text.append(Character.isISOControl(c) ? ' ' : (char) c));
    return cell.isEmpty() ? "-" : text.toString();
  }
}
