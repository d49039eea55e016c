package io.davit.core.internal.lifecycle;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.util.Optional;

/** Finishes or abandons one intent. The package's description gives the protocol. */
public final class IntentRunner<R> {
  private final OpenIntent intent;
  private final Creation<R> creation;

  public IntentRunner(OpenIntent intent, Creation<R> creation) {
    this.intent = intent;
    this.creation = creation;
  }

  /** Makes one try, and abandons the intent if that fails for good. */
  public Attempt<R> finish() {
    if (intent.isAbandoning()) {
      throw ErrorKind.BUSY.error("an earlier try is still being cleaned up; try again");
    }
    intent.beforeTry();
    try {
      return new Attempt.Made<>(creation.create(intent));
    } catch (StorageException error) {
      return new Attempt.Failed<>(error, after(error));
    }
  }

  /** Removes what the intent has made, unless somebody may be using that. */
  public CleanUp abandon() {
    return abandon(true);
  }

  /**
   * Abandons the intent to make way for a new one of the same name, or throws. It ends even if it
   * is in doubt: the new intent's try finds by that name whatever still appears.
   */
  public CleanUp supersede() {
    return abandon(false).orThrow();
  }

  private Optional<CleanUp> after(StorageException error) {
    try {
      intent.afterFailure(FailureRules.wasAnswered(error.kind()));
    } catch (StorageException also) {
      error.addSuppressed(also);
      return Optional.empty();
    }
    return FailureRules.endsCreation(error.kind()) ? Optional.of(abandon()) : Optional.empty();
  }

  private CleanUp abandon(boolean waitOutDoubt) {
    try {
      Optional<String> reason = intent.reasonToKeep();
      if (reason.isEmpty()) {
        // Read before the clean-up: an unanswered try may create the volume just after the clean-up
        // has checked for it, even if the doubt has expired by the time the clean-up returns.
        boolean inDoubt = waitOutDoubt && !intent.inDoubtFor().isZero();
        intent.markAbandoning();
        creation.abandon(intent);
        reason = NameGuard.reasonToKeep(intent);
        if (reason.isEmpty() && inDoubt) {
          return new CleanUp.Repeat(intent.inDoubtFor());
        }
      }
      intent.end();
      return reason.<CleanUp>map(CleanUp.Kept::new).orElseGet(CleanUp.Removed::new);
    } catch (StorageException error) {
      return new CleanUp.Stuck(error);
    }
  }
}
