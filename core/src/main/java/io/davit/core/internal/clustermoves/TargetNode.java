package io.davit.core.internal.clustermoves;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.moving.PlannedMove;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.LabelSelector;
import io.davit.core.internal.objects.NodeFacts;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Adds to a plan the node that the new volume is made on. */
final class TargetNode {
  private static final int MOST_NAMED = 5;

  private final MoveApi api;
  private final PlannedMove plan;
  private final ClusterNodes nodes;
  private final ClassObject target;
  private final PodDemands demands;
  private final List<ObjectNode> capacities;
  private final List<String> withDriver;

  TargetNode(
      MoveApi api, PlannedMove plan, ClusterNodes nodes, ClassObject target, PodDemands demands) {
    this.api = api;
    this.plan = plan;
    this.nodes = nodes;
    this.target = target;
    this.demands = demands;
    capacities =
        listIfAllowed(ApiResource.CAPACITY).stream()
            .filter(one -> one.path("storageClassName").asText().equals(target.name()))
            .toList();
    withDriver =
        listIfAllowed(ApiResource.CSI_NODE).stream()
            .filter(
                one ->
                    one.at("/spec/drivers").findValuesAsText("name").contains(target.provisioner()))
            .map(Meta::name)
            .toList();
  }

  /** Returns the node that was asked for, or else the roomiest that will do; or blocks the plan. */
  Optional<String> choose(Optional<String> asked) {
    List<ObjectNode> candidates =
        nodes.all().stream()
            .filter(
                node ->
                    asked
                        .map(Meta.name(node)::equals)
                        .orElse(!plan.fromNode().equals(Optional.of(Meta.name(node)))))
            .sorted(Comparator.comparingLong(this::freeOn).reversed().thenComparing(Meta::name))
            .toList();
    Optional<String> chosen =
        candidates.stream().filter(node -> objection(node).isEmpty()).findFirst().map(Meta::name);
    if (chosen.isEmpty()) {
      refuse(candidates);
    } else if (capacities.isEmpty()) {
      plan.note(
          "no CSIStorageCapacity of class %s is to be seen, so the room on node %s is unknown"
              .formatted(target.name(), chosen.get()));
    }
    return chosen;
  }

  private void refuse(List<ObjectNode> candidates) {
    String reasons =
        candidates.stream()
            .limit(MOST_NAMED)
            .map(node -> Meta.name(node) + " " + objection(node).orElseThrow())
            .collect(joining("; "));
    int more = candidates.size() - MOST_NAMED;
    boolean onlyRoom = candidates.stream().anyMatch(node -> unfitness(node).isEmpty());
    plan.block(
        onlyRoom ? ErrorKind.NO_ROOM : ErrorKind.UNSUPPORTED,
        candidates.isEmpty()
            ? "there is no other node"
            : "no node can take it: " + reasons + (more > 0 ? "; and " + more + " more" : ""));
  }

  private Optional<String> objection(ObjectNode node) {
    return unfitness(node).or(() -> lackOfRoom(node));
  }

  private Optional<String> unfitness(ObjectNode node) {
    if (node.at("/spec/unschedulable").asBoolean()) {
      return Optional.of("is cordoned");
    } else if (!ClaimPods.isReady(node)) {
      return Optional.of("is not ready");
    } else if (!isAllowed(ClusterNodes.facts(node))) {
      return Optional.of("is outside the allowedTopologies of class " + target.name());
    } else if (!withDriver.isEmpty() && !withDriver.contains(Meta.name(node))) {
      return Optional.of("does not run the driver " + target.provisioner());
    }
    return demands.objection(node, plan.fromNode());
  }

  private boolean isAllowed(NodeFacts node) {
    return target.allowedTopologies().isEmpty()
        || target.allowedTopologies().stream().anyMatch(place -> place.includes(node.labels()));
  }

  /** As for the scheduler, a node with no figure has no room, once the class has any. */
  private Optional<String> lackOfRoom(ObjectNode node) {
    long largest =
        capacitiesOn(node)
            .mapToLong(
                one -> bytes(one, one.has("maximumVolumeSize") ? "maximumVolumeSize" : "capacity"))
            .max()
            .orElse(0);
    return capacities.isEmpty() || largest >= plan.sizeBytes().orElseThrow()
        ? Optional.empty()
        : Optional.of(
            largest < Sizes.MIB
                ? "has no room"
                : "has room for " + Sizes.format(largest - largest % Sizes.MIB));
  }

  private long freeOn(ObjectNode node) {
    return capacitiesOn(node).mapToLong(one -> bytes(one, "capacity")).max().orElse(0);
  }

  private Stream<ObjectNode> capacitiesOn(ObjectNode node) {
    Map<String, String> labels = ClusterNodes.facts(node).labels();
    return capacities.stream()
        .filter(one -> one.path("nodeTopology").isObject())
        .filter(one -> new LabelSelector(one.path("nodeTopology")).unmet(labels).isEmpty());
  }

  private static long bytes(JsonNode capacity, String field) {
    return Json.text(capacity.path(field))
        .filter(text -> !text.equals("0"))
        .map(Sizes::parse)
        .orElse(0L);
  }

  private List<ObjectNode> listIfAllowed(ApiResource kind) {
    try {
      return api.list(kind, "", "", "");
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.DENIED && e.kind() != ErrorKind.NOT_FOUND) {
        throw e;
      }
      return List.of();
    }
  }
}
