package io.davit.core.internal.migration;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import java.util.List;
import java.util.function.Consumer;

/**
 * All that a migration asks of the API server. Errors are those of {@link ClusterApi}, and {@code
 * ""} is no namespace, or all.
 */
public interface MigrationApi extends ObjectApi {
  int minorVersion();

  /** Lists the objects that have a label of this name, or with {@code ""} all. */
  List<ObjectNode> list(ApiResource kind, String namespace, String label);

  /** Shows each workload in turn, since a large cluster's pods do not fit in memory at once. */
  void scan(Workload kind, Consumer<JsonNode> visitor);

  /** Returns whether the caller has a right: to one object, or with the name {@code ""} to all. */
  boolean allows(String verb, ApiResource kind, String namespace, String name);

  /** Fails if validation or admission would refuse this volume, were its name free. */
  void rehearseCreate(ObjectNode volume);
}
