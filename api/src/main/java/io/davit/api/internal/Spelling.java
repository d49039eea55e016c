package io.davit.api.internal;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.IntStream;

/** Explains a word that is not one of those allowed. */
public final class Spelling {
  private static final int LONGEST_WORD = 80;

  private Spelling() {}

  /** Returns the choice whose {@code toString()} is the text, or fails with a suggestion. */
  public static <T> T choose(String what, String text, List<T> choices) {
    List<String> words = choices.stream().map(String::valueOf).toList();
    if (!words.contains(text)) {
      throw new StorageException(ErrorKind.INVALID, unknown(what, text, words));
    }
    return choices.get(words.indexOf(text));
  }

  /** Returns a sentence that names the nearest known word, or else all of them. */
  public static String unknown(String what, String word, Collection<String> known) {
    String shown = word.length() > LONGEST_WORD ? word.substring(0, LONGEST_WORD) + "..." : word;
    String hint =
        nearest(shown, known)
            .map(near -> "did you mean \"" + near + "\"?")
            .orElse(known.isEmpty() ? "there are none" : "known: " + String.join(", ", known));
    return "unknown " + what + " \"" + shown + "\" (" + hint + ")";
  }

  /** Returns the known word that a slip of the hand could have turned into this one. */
  public static Optional<String> nearest(String word, Collection<String> known) {
    return known.stream()
        .min(Comparator.comparingInt(candidate -> distance(word, candidate)))
        .filter(best -> distance(word, best) <= Math.max(2, best.length() / 3));
  }

  private static int distance(String first, String second) {
    String a = first.toLowerCase(Locale.ROOT);
    String b = second.toLowerCase(Locale.ROOT);
    int[] row = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j <= b.length(); j++) {
        int replaced = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
