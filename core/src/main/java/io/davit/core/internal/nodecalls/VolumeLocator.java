package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.NodeObject;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.objects.NodeAffinity;
import io.davit.core.internal.objects.NodeSegment;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Finds the node of a volume or a snapshot. Release 0.1.0 recorded at most the node that the
 * scheduler had picked, and made the volume on the controller's. A delete on the wrong node would
 * succeed, so such a volume is looked for first, and its node is recorded before anything changes.
 */
record VolumeLocator(NodeRoutes routes) {
  /** Returns the volume, tied to its node. */
  Volume locate(Volume volume) {
    if (isTied(volume)) {
      return volume;
    }
    Optional<VolumeObject> object =
        api()
            .find(ApiResource.VOLUME, "", volume.name())
            .map(VolumeObject::new)
            .filter(found -> found.handle().equals(volume.handle()));
    Optional<String> recorded =
        object
            .flatMap(found -> found.annotation(NodeAffinity.NODE_ANNOTATION))
            .filter(name -> !name.isEmpty());
    String node = recorded.orElseGet(() -> search(volume));
    if (recorded.isEmpty() && routes.caller().settings().isController()) {
      object.ifPresent(found -> record(found, node));
    }
    return NodeAnswers.onNode(volume, node);
  }

  /** Returns the snapshot, with its source tied to its node. */
  Snapshot locate(Snapshot snapshot) {
    Volume source = snapshot.source();
    String node =
        source
            .node()
            .or(
                () ->
                    firstAnswer(
                        nodesOf(source.driver()),
                        other ->
                            ifItHas(
                                other,
                                source.driver(),
                                CallKind.SNAPSHOT_EXISTS,
                                snapshot.name(),
                                CallValues.about(snapshot))))
            .orElseThrow(
                () ->
                    ErrorKind.UNAVAILABLE.error(
                        "snapshot %s names no node, and no node's agent has it", snapshot.name()));
    return snapshot.toBuilder().source(NodeAnswers.onNode(source, node)).build();
  }

  /** Returns the nodes that may hold a plugin's volumes, and fails if there is none to ask. */
  List<String> nodesOf(String plugin) {
    String driver = routes.driverOf(plugin);
    List<String> nodes = routes.caller().nodes().mayHold(driver);
    if (nodes.isEmpty()) {
      throw ErrorKind.UNAVAILABLE.error("no node has an agent with the driver %s", driver);
    }
    return nodes;
  }

  /** Asks the nodes in turn. One that fails matters only if no other has an answer. */
  static <T> Optional<T> firstAnswer(List<String> nodes, Function<String, Optional<T>> ask) {
    List<StorageException> failures = new ArrayList<>();
    for (String node : nodes) {
      try {
        Optional<T> answer = ask.apply(node);
        if (answer.isPresent()) {
          return answer;
        }
      } catch (StorageException e) {
        failures.add(e);
      }
    }
    if (!failures.isEmpty()) {
      throw failures.get(0);
    }
    return Optional.empty();
  }

  static boolean isTied(Volume volume) {
    return volume.node().filter(node -> isIn(volume, NodeSegment.of(node))).isPresent();
  }

  private static boolean isIn(Volume volume, Topology node) {
    return volume.accessibleFrom().stream().anyMatch(place -> node.includes(place.segments()));
  }

  private String search(Volume volume) {
    String driver = routes.driverOf(volume.driver());
    Optional<String> found = Optional.empty();
    if (routes.runtime().plugin(driver).capabilities().contains(Capability.LIST)) {
      List<String> nodes =
          volume
              .node()
              .map(
                  named ->
                      Stream.concat(
                              Stream.of(named), routes.caller().nodes().mayHold(driver).stream())
                          .distinct()
                          .toList())
              .orElseGet(() -> nodesOf(driver));
      ObjectNode arguments = CallValues.about(volume);
      found =
          firstAnswer(
              nodes, node -> ifItHas(node, driver, CallKind.EXISTS, volume.name(), arguments));
    }
    return found
        .or(volume::node)
        .orElseThrow(
            () ->
                ErrorKind.UNAVAILABLE.error(
                    "volume %s names no node, and no node's agent has found it; an administrator can annotate it %s=NODE",
                    volume.name(), NodeAffinity.NODE_ANNOTATION));
  }

  private Optional<String> ifItHas(
      String node, String driver, CallKind kind, String subject, ObjectNode arguments) {
    return Optional.of(node)
        .filter(asked -> routes.call(asked, driver, kind, subject, arguments).asBoolean());
  }

  /** Kubernetes lets a volume gain an affinity, though not change one. */
  private void record(VolumeObject object, String node) {
    ObjectNode patch = new Patch().annotation(NodeAffinity.NODE_ANNOTATION, node).json();
    if (!object.spec().has("nodeAffinity")) {
      Topology place = NodeSegment.of(node);
      boolean labelled =
          api()
              .find(ApiResource.NODE, "", node)
              .filter(found -> place.includes(new NodeObject(found).labels()))
              .isPresent();
      if (!labelled) {
        throw ErrorKind.UNAVAILABLE.error("kubelet has not yet labelled node %s %s", node, place);
      }
      Volume tied = NodeAnswers.onNode(PersistentVolumes.readCsi(object.json()), node);
      NodeAffinity.write(patch, tied, node);
    }
    api().patchIfUnchanged(ApiResource.VOLUME, object.json(), patch);
  }

  private ClusterApi api() {
    return routes.caller().api();
  }
}
