package io.davit.core.moves;

import io.davit.api.ObjectRef;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;

/** What a move is doing now. Davit implements this interface, which may gain default methods. */
public interface MoveProgress {
  ObjectRef claim();

  MovePhase phase();

  /** Returns a few words for people, such as "copying" or "waiting for pod db-0 to end". */
  String step();

  /** Returns how many bytes the step has handled, if it counts them. */
  OptionalLong doneBytes();

  /** Returns how many bytes the step will handle in all, if that is known. */
  OptionalLong totalBytes();

  /** Returns the step's mean speed so far. */
  OptionalLong bytesPerSecond();

  /** Returns how long the rest of the step takes at that speed. */
  Optional<Duration> timeLeft();
}
