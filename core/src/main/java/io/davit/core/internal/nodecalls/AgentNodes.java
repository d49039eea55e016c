package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.CsiNodeObject;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.NodeObject;
import io.davit.core.internal.objects.NodeSegment;
import io.davit.core.internal.support.Topologies;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Tells from the cluster's objects whether a node's agent can be called. */
public final class AgentNodes {
  /** The ConfigMap whose keys are the nodes that an administrator has written off. */
  private static final String LOST = "davit-lost-nodes";

  /** Longer than any failed work waits for its retry. */
  private static final Duration WAITED_FOR = Duration.ofMinutes(10);

  private final ClusterApi api;
  private final String namespace;
  private final Map<Agent, Standing> refused =
      Caffeine.newBuilder()
          .expireAfterWrite(WAITED_FOR)
          .executor(Runnable::run)
          .<Agent, Standing>build()
          .asMap();

  private record Agent(String node, String driver) {}

  private enum Standing {
    REGISTERED,
    NO_DRIVER,
    NOT_READY,
    GONE,
    WRITTEN_OFF
  }

  /** The node has left the cluster, and an administrator has given up its data. */
  public static final class WrittenOff extends StorageException {
    private static final long serialVersionUID = 1L;

    private WrittenOff(String node) {
      super(ErrorKind.NOT_FOUND, "node " + node + " is written off in the ConfigMap " + LOST);
    }
  }

  /** Kubernetes has lost touch with the node, or no longer has it. */
  static final class Down extends StorageException {
    private static final long serialVersionUID = 1L;

    private Down(String message) {
      super(ErrorKind.UNAVAILABLE, message);
    }
  }

  AgentNodes(ClusterApi api, String namespace) {
    this.api = api;
    this.namespace = namespace;
  }

  /**
   * Returns the nodes that may hold a driver's volumes, whether or not they are up. Kubelet drops a
   * driver from the CSINode while its agent is away, but leaves the node's label.
   */
  List<String> mayHold(String driver) {
    return Stream.concat(
            api.list(ApiResource.CSI_NODE, "").stream()
                .filter(node -> new CsiNodeObject(node).idFor(driver).isPresent()),
            api.list(ApiResource.NODE, "").stream()
                .filter(node -> Meta.label(node, NodeSegment.KEY).isPresent()))
        .map(Meta::name)
        .distinct()
        .sorted()
        .toList();
  }

  /** Returns whether a class with these places allows a node. One with none allows any. */
  public boolean allows(List<Topology> places, String node) {
    return places.isEmpty()
        || api.find(ApiResource.NODE, "", node)
            .filter(found -> Topologies.include(places, new NodeObject(found).labels()))
            .isPresent();
  }

  /** Returns words that say so, if a node is written off. */
  public Optional<String> writeOff(String node) {
    return api.find(ApiResource.NODE, "", node).isEmpty() && isListedAsLost(node)
        ? Optional.of(new WrittenOff(node).getMessage())
        : Optional.empty();
  }

  /** Returns whether anything has changed for a node that calls have failed on. */
  public boolean haveChanged() {
    return refused.entrySet().removeIf(entry -> standingOf(entry.getKey()) != entry.getValue());
  }

  void requireAgent(String node, String driver) {
    Agent agent = new Agent(node, driver);
    Standing standing = standingOf(agent);
    String why =
        switch (standing) {
          case REGISTERED -> "";
          case WRITTEN_OFF -> throw new WrittenOff(node);
          case NO_DRIVER -> "has no agent with the driver " + driver;
          case NOT_READY -> "is not Ready";
          case GONE ->
              "is no longer in the cluster; if it is gone for good, an administrator can write off its data by adding the key %s to the ConfigMap %s/%s"
                  .formatted(node, namespace, LOST);
        };
    if (!why.isEmpty()) {
      refused.put(agent, standing);
      String message = "node " + node + " " + why;
      throw standing == Standing.NO_DRIVER
          ? new StorageException(ErrorKind.UNAVAILABLE, message)
          : new Down(message);
    }
  }

  private Standing standingOf(Agent agent) {
    Optional<ObjectNode> node = api.find(ApiResource.NODE, "", agent.node());
    if (node.isEmpty()) {
      return isListedAsLost(agent.node()) ? Standing.WRITTEN_OFF : Standing.GONE;
    }
    if (!new NodeObject(node.get()).isReady()) {
      return Standing.NOT_READY;
    }
    return api.find(ApiResource.CSI_NODE, "", agent.node())
        .flatMap(drivers -> new CsiNodeObject(drivers).idFor(agent.driver()))
        .map(id -> Standing.REGISTERED)
        .orElse(Standing.NO_DRIVER);
  }

  private boolean isListedAsLost(String node) {
    return api.find(ApiResource.CONFIG_MAP, namespace, LOST)
        .filter(list -> list.path("data").has(node))
        .isPresent();
  }
}
