package io.davit.core.internal.manifests;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.claims.InputException;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.regex.Pattern;

/** Collects what is wrong with some input, so that all of it is told at once. */
public final class Problems {
  private static final int MOST = 50;
  private static final int LONGEST_QUOTE = 80;
  private static final int LONGEST_LINE = 2000;
  private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

  private final Set<String> lines = new LinkedHashSet<>();
  private ErrorKind kind = ErrorKind.INVALID;
  private int count;

  public void add(StorageException problem) {
    if (count++ == 0) {
      kind = problem.kind();
    }
    if (count <= MOST) {
      lines.add(shorten(problem.getMessage(), LONGEST_LINE));
    }
  }

  public void add(String place, String problem) {
    add(new StorageException(ErrorKind.INVALID, place + ": " + problem));
  }

  /** Runs a check, and notes its refusal. Returns whether it passed. */
  public boolean check(String place, Runnable check) {
    try {
      check.run();
      return true;
    } catch (StorageException refusal) {
      add(refusal.in(place));
      return false;
    }
  }

  int count() {
    return count;
  }

  /** Returns whether so much is wrong that looking further helps nobody. */
  boolean isFull() {
    return count > MOST;
  }

  public void throwIfAny() {
    if (count > 0) {
      throw new InputException(
          kind, String.join("\n", lines) + (isFull() ? "\nand more problems" : ""));
    }
  }

  /** Returns users' text in a form that fits on one line of a message. */
  static String shown(String text) {
    return printable(shorten(text, LONGEST_QUOTE));
  }

  static String printable(String text) {
    return CONTROL.matcher(text).replaceAll("?");
  }

  private static String shorten(String text, int length) {
    return text.length() > length ? text.substring(0, length) + "..." : text;
  }
}
