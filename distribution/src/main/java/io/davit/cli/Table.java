package io.davit.cli;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** Columns that line up, with {@code -} for an empty cell. */
final class Table {
  /** No printable cell holds it. */
  private static final String SEPARATOR = "\t";

  /** Each row is one text, since a list of cells takes several times the memory. */
  private final List<String> rows = new ArrayList<>();

  private final int[] widths;

  Table(List<String> headings) {
    widths = new int[headings.size()];
    add(headings);
  }

  void add(List<String> cells) {
    StringJoiner row = new StringJoiner(SEPARATOR);
    for (int i = 0; i < widths.length; i++) {
      String cell = printable(cells.get(i));
      widths[i] = Math.max(widths[i], cell.length());
      row.add(cell);
    }
    rows.add(row.toString());
  }

  boolean hasOnlyHeadings() {
    return rows.size() == 1;
  }

  void print(PrintWriter out) {
    for (String row : rows) {
      String[] cells = row.split(SEPARATOR);
      StringBuilder line = new StringBuilder();
      for (int i = 0; i < widths.length; i++) {
        line.append(cells[i]).append(" ".repeat(widths[i] - cells[i].length() + 3));
      }
      out.print(line.toString().stripTrailing());
      out.print('\n');
    }
    out.flush();
  }

  /** Keeps a server's words from steering the terminal. */
  static String printable(String cell) {
    char[] text = cell.toCharArray();
    for (int i = 0; i < text.length; i++) {
      if (Character.isISOControl(text[i])) {
        text[i] = ' ';
      }
    }
    return cell.isEmpty() ? "-" : new String(text);
  }
}
