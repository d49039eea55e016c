package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import java.util.Optional;
import java.util.Set;

/** Reads and conditional writes of single objects. Errors are those of {@code ClusterApi}. */
public interface ObjectApi {
  Optional<ObjectNode> find(ApiResource kind, String namespace, String name);

  ObjectNode create(ApiResource kind, ObjectNode object);

  /** Replaces an object, unless it has changed since the version that it carries. */
  ObjectNode update(ApiResource kind, ObjectNode object);

  /** Deletes an object, unless it has changed or been replaced since it was read. */
  void delete(ApiResource kind, ObjectNode object);

  /** Returns whether a write has failed only because someone else wrote first. */
  static boolean isLostRace(StorageException e) {
    return Set.of(ErrorKind.BUSY, ErrorKind.ALREADY_EXISTS, ErrorKind.NOT_FOUND).contains(e.kind());
  }
}
