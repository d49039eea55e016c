package io.davit.core;

import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import java.util.Optional;

/** Finds Secrets by name, in a vault of the host's for example. */
@FunctionalInterface
public interface SecretSource {
  /** Returns empty only if there is no such Secret; fails if that cannot be told. */
  Optional<SecretData> findSecret(ObjectRef ref);
}
