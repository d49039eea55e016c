package io.davit.core;

import java.util.OptionalLong;

/** How far a call has come. Davit implements this interface, which may gain default methods. */
public interface ProgressEvent extends OperationEvent {
  /** Returns what the call is doing now, in a few words for people, such as "formatting". */
  String step();

  /** Returns how many bytes the step has handled, if it counts them. */
  OptionalLong doneBytes();

  /** Returns how many bytes the step will handle in all, if that is known. */
  OptionalLong totalBytes();
}
