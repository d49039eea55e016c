package io.davit.core.internal.lifecycle;

import io.davit.core.Intent;
import java.time.Duration;
import java.util.Optional;

/**
 * A stored intent that has not ended. The holder of an instance has exclusive use of the intent.
 */
public interface OpenIntent extends Intent {
  /** How long a back end is taken to go on with a call whose answer was lost. */
  Duration DOUBT = Duration.ofSeconds(20);

  /**
   * Returns whether the store knows that its name has never been used, so that no look is needed.
   */
  boolean hasNewName();

  boolean isAbandoning();

  /** Records that abandoning has begun, durably. */
  void markAbandoning();

  /** Makes sure that the intent is in doubt if this process dies during the coming try. */
  void beforeTry();

  /** Records how a try failed. One that got no answer puts the intent in doubt. */
  void afterFailure(boolean answered);

  /** Returns how long an earlier try may yet take effect; zero if none can. */
  Duration inDoubtFor();

  /** Returns why somebody may be using what this intent has made, naming the object. */
  Optional<String> reasonToKeep();

  /**
   * Returns how the source of this copy can be written, if the store knows more than the home does:
   * words that follow "it is", such as "used by the pod default/web".
   */
  default Optional<String> writerOfSource() {
    return Optional.empty();
  }

  /**
   * Returns whether the store keeps a copy's source from being deleted. If not, the home holds it.
   */
  default boolean keepsItsSource() {
    return true;
  }

  /** Returns whether this intent also records what it has made, and a delete of that has begun. */
  default boolean isDeleting() {
    return false;
  }

  /** Returns what people call this snapshot, if not by its name on the back end. */
  default Optional<String> knownAs() {
    return Optional.empty();
  }

  /** Ends an intent that will never be finished. */
  void end();
}
