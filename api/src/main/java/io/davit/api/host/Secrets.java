package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import io.davit.api.StorageException;
import java.util.Optional;

/** Secrets by name, cached briefly. Values read here are masked in the call's errors. */
public interface Secrets {
  /**
   * Returns a Secret, or empty if there is none. The copy may be up to 30 seconds old.
   *
   * @throws StorageException {@link ErrorKind#DENIED} if Davit may not read it, {@link
   *     ErrorKind#UNAVAILABLE} if the API server cannot be reached, or {@link ErrorKind#FAILED} if
   *     the file that holds it is damaged. A host application's own source may throw any kind.
   */
  Optional<SecretData> find(ObjectRef ref);

  /**
   * Returns a Secret that must exist.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if it does not, since someone may yet
   *     create it; otherwise as {@link #find} does
   */
  default SecretData get(ObjectRef ref) {
    return find(ref)
        .orElseThrow(() -> ErrorKind.UNAVAILABLE.error("Secret %s does not exist: apply it", ref));
  }

  /** Drops the cached copy, as when a server has refused it. */
  void invalidate(ObjectRef ref);
}
