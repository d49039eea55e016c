package io.davit.cli;

import java.util.List;
import java.util.Locale;

/**
 * The error for a mistyped command, kind or format. picocli's own suggestions cover only commands
 * and options, and name any that shares two letters with the word.
 */
final class UnknownWord {
  private static final int LONGEST_SHOWN = 80;

  private UnknownWord() {}

  /** Returns a sentence that names the known word a few keystrokes away, or else all of them. */
  static String message(String what, String word, List<String> known) {
    String shown = word.length() > LONGEST_SHOWN ? word.substring(0, LONGEST_SHOWN) + "..." : word;
    String hint = "known: " + String.join(", ", known);
    int fewest = Integer.MAX_VALUE;
    for (String candidate : known) {
      int edits = edits(shown.toLowerCase(Locale.ROOT), candidate);
      if (edits < fewest && edits <= Math.max(2, candidate.length() / 3)) {
        fewest = edits;
        hint = "did you mean \"%s\"?".formatted(candidate);
      }
    }
    return "unknown %s \"%s\" (%s)".formatted(what, shown, hint);
  }

  /** Returns the Levenshtein distance. */
  private static int edits(String from, String to) {
    int[][] cost = new int[from.length() + 1][to.length() + 1];
    for (int i = 0; i <= from.length(); i++) {
      for (int j = 0; j <= to.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
        } else {
          int replace = cost[i - 1][j - 1] + (from.charAt(i - 1) == to.charAt(j - 1) ? 0 : 1);
          cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        }
      }
    }
    return cost[from.length()][to.length()];
  }
}
