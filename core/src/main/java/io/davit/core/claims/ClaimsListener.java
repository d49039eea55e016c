package io.davit.core.claims;

import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.moves.MoveProgress;

/** Hears what happens to claims, in lines meant for people. It may be called from any thread. */
public interface ClaimsListener {
  /** An object was stored, bound or deleted. */
  default void changed(String line) {}

  /** Something is worth knowing, though nothing has failed. */
  default void notice(String line) {}

  /** A copy that {@link Claims#create} makes through this machine has come further. */
  default void copying(MoveProgress progress) {}

  /** A snapshot of the input to {@link Claims#apply} is stored, but could not be taken. */
  default void snapshotFailed(ObjectRef snapshot, StorageException problem) {
    notice(problem.getMessage());
  }
}
