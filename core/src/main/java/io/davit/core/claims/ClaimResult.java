package io.davit.core.claims;

import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import java.util.Optional;

/** Where a claim stands after {@link Claims#apply}. Davit implements it, and may add methods. */
public interface ClaimResult {
  ObjectRef claim();

  /** Returns its volume's name; empty while it is Pending. */
  Optional<String> volumeName();

  /** Returns its volume's real size; 0 while it is Pending. */
  long sizeBytes();

  /** Returns why it is Pending, or why it has not grown. */
  Optional<StorageException> problem();
}
