package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import java.util.List;
import java.util.Optional;

/** Server addresses by name, as Kubernetes Endpoints hold them. */
public interface Addresses {
  /**
   * Returns the distinct addresses, or empty if there is no such object.
   *
   * @throws StorageException {@link ErrorKind#DENIED} if Davit may not read the object, {@link
   *     ErrorKind#UNAVAILABLE} if the API server cannot be reached, or {@link ErrorKind#FAILED} if
   *     the file that holds it is damaged
   */
  Optional<List<String>> find(ObjectRef endpoints);
}
