package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.NodeId;
import io.davit.core.internal.objects.KubeObject;
import java.util.Optional;

/** A CSINode: the drivers that run on one node. */
public record CsiNodeObject(JsonNode json) implements KubeObject {
  /** Returns the id that a driver has registered for the node. */
  public Optional<NodeId> idFor(String driver) {
    return json.path("spec")
        .path("drivers")
        .valueStream()
        .filter(entry -> entry.path("name").asText().equals(driver))
        .map(entry -> NodeId.parse(entry.path("nodeID").asText()))
        .findFirst();
  }
}
