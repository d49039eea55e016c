package io.davit.core;

import io.davit.api.ObjectRef;
import io.davit.api.PublishedAddresses;
import io.davit.api.SecretData;
import java.util.List;
import java.util.Optional;

/**
 * Where Secrets and address lists live: files in the home by default, or a catalog or a cluster.
 * Every call can be repeated.
 */
public interface ObjectStore extends SecretSource {
  /** Creates a Secret, or updates its entries. */
  void putSecret(ObjectRef ref, SecretData data);

  /** Removes a Secret that {@link #putSecret} made. */
  void removeSecret(ObjectRef ref);

  /** Returns the addresses of an Endpoints object. */
  Optional<List<String>> findAddresses(ObjectRef ref);

  void putAddresses(PublishedAddresses addresses);

  /** Removes an address list, but only if it carries a label of this name. */
  void removeAddresses(ObjectRef ref, String labelName);
}
