package io.davit.core.internal.clustermoves;

import io.davit.api.StorageException;
import java.util.Optional;

/**
 * What follows one look. A part of a move that has nothing to do returns none, so parts are chained
 * with {@link Optional#or}.
 */
sealed interface NextStep {
  /** Something was written, so look again. */
  Optional<NextStep> AGAIN = Optional.of(new Again());

  /** The part of the move that was asked for is done. */
  NextStep END = new End();

  record Again() implements NextStep {}

  record End() implements NextStep {}

  /** The move cannot succeed, and goes back. */
  record Fail(StorageException error) implements NextStep {}

  /**
   * Nothing can be done for now.
   *
   * @param what the words after "waiting for". The wait is timed for as long as they stay the same.
   * @param why what is known to hold it up; empty text if nothing is
   */
  record Wait(Awaited kind, String what, String why) implements NextStep {
    String words() {
      return "waiting for " + what + (why.isEmpty() ? "" : " (" + why + ")");
    }
  }

  /** What is waited for, which decides how long that may take and what happens afterwards. */
  enum Awaited {
    /** The application. The move can go on later. */
    USERS,
    /** The new volume, or the pod that copies. The move fails. */
    TARGET,
    /** Kubernetes or a provisioner, for what takes seconds. */
    CLUSTER,
    /** A pass, which reports and times itself. */
    PASS
  }

  static Optional<NextStep> waitFor(Awaited kind, String what, String why) {
    return Optional.of(new Wait(kind, what, why));
  }

  static Optional<NextStep> fail(StorageException error) {
    return Optional.of(new Fail(error));
  }
}
