package io.davit.core.internal.lifecycle;

import io.davit.api.StorageException;
import java.util.Optional;

/** How one try at a creation has ended. */
public sealed interface Attempt<R> {
  /** Returns what was made, or throws why nothing was. */
  R orThrow();

  /** The store must now record the result, and end the intent. */
  record Made<R>(R result) implements Attempt<R> {
    @Override
    public R orThrow() {
      return result;
    }
  }

  /**
   * The try has failed.
   *
   * @param cleanUp empty if the intent stays open for another try
   */
  record Failed<R>(StorageException error, Optional<CleanUp> cleanUp) implements Attempt<R> {
    @Override
    public R orThrow() {
      if (cleanUp.orElse(null) instanceof CleanUp.Stuck stuck) {
        error.addSuppressed(stuck.error());
      }
      throw error;
    }
  }
}
