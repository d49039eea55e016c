package io.davit.core.claims;

import java.util.Locale;
import java.util.Optional;

/**
 * One thing that an audit has to say. Davit implements this interface, which may gain default
 * methods.
 */
public interface Finding {
  Verdict verdict();

  /** Returns the plugin's id, unless the record does not say which plugin it is. */
  Optional<String> pluginId();

  /**
   * Returns what it is about: a recorded volume's name, the back end's name for an unreferenced
   * one, either of those for a snapshot as {@code snapshot NAME}, or {@code claim NAMESPACE/NAME},
   * {@code class NAME}, {@code place NAME} or {@code plugin ID}.
   */
  String name();

  /** Returns the handle, if it is about a volume or a snapshot whose handle is known. */
  Optional<String> handle();

  /** Returns the reason, meant for people. */
  String detail();

  /** Returns whether it is about a snapshot, or about snapshots that could not be looked for. */
  boolean isAboutSnapshots();

  /** What was found, the gravest first. Later releases may add verdicts. */
  enum Verdict {
    /** The back end says that a recorded volume or snapshot does not exist. */
    MISSING,
    /** Another volume object has the same plugin and handle. */
    DUPLICATE,
    /** The back end holds something of this installation that nothing refers to. */
    UNREFERENCED,
    /** The back end could not be asked. */
    UNREACHABLE,
    /** Nothing refers to it, but unfinished work may yet. */
    UNDECIDED,
    /** There is no way to ask about it from here. */
    UNCHECKED,
    /** A claim's move has been neither finished nor rolled back, so it may have two volumes. */
    MOVING;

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
