package io.davit.api.host;

import io.davit.api.ObjectRef;
import java.util.List;
import java.util.Optional;

/** Server addresses by name, as Kubernetes Endpoints hold them. */
public interface Addresses {
  /** Returns the distinct addresses, or empty if there is no such object. */
  Optional<List<String>> find(ObjectRef endpoints);
}
