package io.davit.core.moves;

/** Hears how a move goes. It may be called from any thread. */
public interface MoveListener {
  /** Something has been done, such as a pass or the swap: a line for people. */
  default void changed(String line) {}

  /** Something is worth knowing, though nothing has failed. */
  default void notice(String line) {}

  /** A step has begun, or has come further. */
  default void progress(MoveProgress progress) {}
}
