package io.davit.plugins.iscsi.pool;

/** What a copy reads: a volume or a snapshot. */
interface Original {
  /**
   * A look at an original that is whole.
   *
   * @param line one of its record, which no later holder of its id would have
   */
  record Seen(long sizeBytes, String line) {}

  Pool pool();

  String id();

  /** Returns one word that tells it from every other, even from a later one of the same id. */
  String name();

  /** Fails with "not found" unless it is whole. */
  Seen see();

  /** Runs an atomic step at a moment that is fit to be copied. */
  default void whileStill(Runnable step) {
    step.run();
  }

  /**
   * Keeps it from changing for as long as this copy reads it.
   *
   * @return a line that its record has for that long
   */
  default String hold(String stem) {
    return see().line();
  }

  /** Checks on a copy that is running. */
  default void keepHolding(String stem) {}

  /** Ends a hold. Succeeds if there is none, or the original is gone. */
  default void release(String stem) {}
}
