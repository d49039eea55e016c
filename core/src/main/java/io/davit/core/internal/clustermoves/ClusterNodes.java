package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.internal.Spelling;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.NodeFacts;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;

/** The nodes, as of one list. */
record ClusterNodes(List<ObjectNode> all) {
  static ClusterNodes of(MoveApi api) {
    return new ClusterNodes(api.list(ApiResource.NODE, "", "", ""));
  }

  static NodeFacts facts(JsonNode node) {
    return new NodeFacts(Meta.name(node), Json.textMap(node.at("/metadata/labels")));
  }

  Optional<ObjectNode> find(String name) {
    return all.stream().filter(node -> Meta.name(node).equals(name)).findFirst();
  }

  /** Returns why a name is not a node's. */
  Optional<String> unknown(String name) {
    return find(name).isPresent()
        ? Optional.empty()
        : Optional.of(Spelling.unknown("node", name, all.stream().map(Meta::name).toList()));
  }

  /** Returns the node that a volume lives on: its affinity admits no other, by whatever label. */
  Optional<String> homeOf(VolumeObject volume) {
    if (!volume.spec().path("nodeAffinity").has("required")) {
      return Optional.empty();
    }
    List<String> reaching =
        all.stream().filter(node -> facts(node).canReach(volume)).limit(2).map(Meta::name).toList();
    return reaching.size() == 1 ? Optional.of(reaching.get(0)) : Optional.empty();
  }
}
