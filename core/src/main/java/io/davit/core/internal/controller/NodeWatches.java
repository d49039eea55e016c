package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.Topology;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.NodeObject;
import io.davit.core.internal.objects.Json;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Watches the nodes and the drivers that run on them, from the first need. */
final class NodeWatches implements AutoCloseable {
  private final ClusterApi api;
  private final SummaryInformer<NodeState> nodes;
  private final SummaryInformer<Registration> registrations;
  private volatile boolean allowed;

  /**
   * A node on which a driver is registered.
   *
   * @param topologyKeys the labels that the driver has reported as the node's place
   * @param usable whether it is ready and not cordoned
   * @param tainted whether it takes only pods with a toleration
   */
  record DriverNode(
      String name,
      Map<String, String> labels,
      List<String> topologyKeys,
      boolean usable,
      boolean tainted) {
    /** Returns the node's labels for the driver's keys; empty until kubelet has set them all. */
    Optional<Topology> place() {
      Map<String, String> segments = new HashMap<>(labels);
      segments.keySet().retainAll(topologyKeys);
      return segments.isEmpty() || segments.size() < topologyKeys.size()
          ? Optional.empty()
          : Optional.of(Topology.of(segments));
    }
  }

  private record NodeState(Map<String, String> labels, boolean usable, boolean tainted) {
    static NodeState of(JsonNode json) {
      NodeObject node = new NodeObject(json);
      return new NodeState(
          node.labels(),
          node.isReady() && !json.at("/spec/unschedulable").asBoolean(),
          json.at("/spec/taints")
              .valueStream()
              .anyMatch(taint -> taint.path("effect").asText().startsWith("No")));
    }
  }

  private record Registration(String node, Map<String, List<String>> keysByDriver) {
    static Registration of(JsonNode json) {
      Map<String, List<String>> keys = new HashMap<>();
      for (JsonNode driver : json.at("/spec/drivers")) {
        keys.put(driver.path("name").asText(), Json.texts(driver.path("topologyKeys")));
      }
      return new Registration(Meta.name(json), keys);
    }

    List<String> drivers() {
      return List.copyOf(keysByDriver.keySet());
    }

    DriverNode on(NodeState state, String driver) {
      return new DriverNode(
          node,
          state.labels(),
          keysByDriver.getOrDefault(driver, List.of()),
          state.usable(),
          state.tainted());
    }
  }

  NodeWatches(ClusterApi api) {
    this.api = api;
    nodes = new SummaryInformer<>(api, ApiResource.NODE, NodeState::of, any -> List.of());
    registrations =
        new SummaryInformer<>(api, ApiResource.CSI_NODE, Registration::of, Registration::drivers);
  }

  /** Has an action run after each change, on an informer's thread. */
  void listen(Runnable changed) {
    nodes.listen((before, after) -> changed.run());
    registrations.listen((before, after) -> changed.run());
  }

  /** Asks the API server until it says yes, since the role of release 0.1.0 lacks these rights. */
  boolean isAllowed() {
    if (!allowed) {
      allowed =
          Stream.of(ApiResource.NODE, ApiResource.CSI_NODE)
              .allMatch(kind -> api.allows("watch", kind, "", ""));
    }
    return allowed;
  }

  /** Starts the watches unless they run; the result completes when the first lists are in. */
  CompletableFuture<Void> start() {
    return CompletableFuture.allOf(nodes.start(), registrations.start());
  }

  /** Returns the nodes that run a driver, by name. */
  List<DriverNode> running(String driver) {
    return registrations
        .indexed(driver)
        .flatMap(found -> nodes.find(found.node()).map(node -> found.on(node, driver)).stream())
        .sorted(Comparator.comparing(DriverNode::name))
        .toList();
  }

  @Override
  public void close() {
    nodes.close();
    registrations.close();
  }
}
