package io.davit.core.internal.audit;

import java.util.Locale;

/**
 * One thing that an audit has to say.
 *
 * @param name the back end's name for an unreferenced volume; else the volume's or the class's
 * @param handle empty text for a class
 */
public record Finding(Verdict verdict, String plugin, String name, String handle, String detail) {
  /** What was found, the gravest first. */
  public enum Verdict {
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
