package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import java.util.Optional;

/** Secrets by name, cached briefly. Values read here are masked in the call's errors. */
public interface Secrets {
  Optional<SecretData> find(ObjectRef ref);

  /** Returns a Secret that must exist. One that does not is {@link ErrorKind#UNAVAILABLE}. */
  default SecretData get(ObjectRef ref) {
    return find(ref)
        .orElseThrow(() -> ErrorKind.UNAVAILABLE.error("Secret %s does not exist: apply it", ref));
  }

  /** Drops the cached copy, as when a server has refused it. */
  void invalidate(ObjectRef ref);
}
