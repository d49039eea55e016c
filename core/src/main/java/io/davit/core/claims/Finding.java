package io.davit.core.claims;

import java.util.Locale;

/** One thing that an audit has to say. Davit implements it, and may add methods. */
public interface Finding {
  Verdict verdict();

  /** Returns the plugin's id; empty text if the record does not say which plugin it is. */
  String plugin();

  /**
   * Returns what it is about: a recorded volume's name, the back end's name for an unreferenced
   * one, or {@code class NAME}, {@code place NAME} or {@code plugin ID}.
   */
  String name();

  /** Returns the volume's handle; empty text if it is not about a volume with a known handle. */
  String handle();

  /** Returns the reason, meant for people. */
  String detail();

  /** What was found, the gravest first. */
  enum Verdict {
    /** The back end says that a recorded volume does not exist. */
    MISSING,
    /** Another volume object has the same plugin and handle. */
    DUPLICATE,
    /** The back end holds a volume of this installation that nothing refers to. */
    UNREFERENCED,
    /** The back end could not be asked. */
    UNREACHABLE,
    /** Nothing refers to it, but unfinished work may yet. */
    UNDECIDED,
    /** There is no way to ask about it from here. */
    UNCHECKED;

    /** Returns whether it needs someone's attention. */
    public boolean isProblem() {
      return compareTo(UNREACHABLE) <= 0;
    }

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }
}
