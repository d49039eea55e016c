package io.davit.core.internal.controller;

import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.PluginStatus;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.controller.NodeWatches.DriverNode;
import io.davit.core.internal.controller.PolledRooms.Outcome;
import io.davit.core.internal.controller.PolledRooms.Reading;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.NodeSegment;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Decides where a claim's volume is to be. It reads the watches and the polled rooms, so an
 * ordinary claim costs no request.
 */
final class Placement {
  /** Among an intent's choices: what has decided on its node, if the scheduler has not. */
  private static final String DECIDED_BY = "davit.io/node-decided-by";

  private static final String SOURCE = "source";
  private static final String ROOM = "room";

  private final ReconcileContext context;
  private final NodeChoice choice;

  /** A request with its node and places, and what its intent has to remember of them. */
  record Placed(VolumeSpec spec, Map<String, String> choices) {}

  Placement(ReconcileContext context) {
    this.context = context;
    choice = new NodeChoice(context);
  }

  /** Returns whether an intent's node is the one that the scheduler has written on the claim. */
  static boolean followsScheduler(ClaimIntent intent) {
    return intent.spec().selectedNode().isPresent()
        && !intent.stored().choices().containsKey(DECIDED_BY);
  }

  private static boolean choseByRoom(ClaimIntent intent) {
    return ROOM.equals(intent.stored().choices().get(DECIDED_BY));
  }

  /** Returns empty while the nodes or their rooms are not known yet. */
  Optional<Placed> place(ClaimObject claim, ClassObject storageClass, VolumeSpec spec) {
    PluginStatus plugin = context.runtime().plugin(spec.provisioner());
    String driver = plugin.info().driverName();
    if (plugin.info().isNodeLocal() && context.settings().nodeCalls()) {
      return onOneNode(claim, storageClass, spec, plugin);
    }
    if (plugin.capabilities().contains(Capability.LOCATE_NODE)) {
      return nodesRunning(driver).map(nodes -> inSegments(claim, spec, driver, nodes));
    }
    return Optional.of(new Placed(spec, Map.of()));
  }

  /**
   * Returns whether a back end's "no room" needs no warning yet, since the claim is placed again
   * and is told if it fits nowhere. The scheduler's figures may stay wrong, so it gets one such
   * try.
   */
  boolean mayFitElsewhere(ClaimIntent intent, StorageException error) {
    boolean sentBack =
        followsScheduler(intent)
            && intent.spec().className().flatMap(context.state().rooms::find).isPresent()
            && context.events().isNews(intent.subject(), "sent back");
    if (sentBack) {
      context
          .events()
          .note(
              intent.subject(),
              "Provisioning",
              "the scheduler chooses again: " + error.getMessage());
    }
    return sentBack || choseByRoom(intent);
  }

  /** Has the scheduler, or the next try, choose another node after a back end's "no room". */
  void refused(ClaimIntent intent, StorageException error) {
    if (followsScheduler(intent)) {
      intent.liveClaim().ifPresent(claim -> selectNode(claim, null));
    } else if (choseByRoom(intent)) {
      choice.refused(intent.spec(), error);
    }
  }

  private Optional<Placed> onOneNode(
      ClaimObject claim, ClassObject storageClass, VolumeSpec spec, PluginStatus plugin) {
    String driver = plugin.info().driverName();
    Optional<Volume> source =
        spec.sourceVolume().or(() -> spec.sourceSnapshot().map(Snapshot::source));
    if (source.isPresent()) {
      return Optional.of(besideSource(claim, spec, source.get()));
    }
    if (spec.selectedNode().isPresent()) {
      String node = spec.selectedNode().get();
      // The scheduler knows nothing of a driver that publishes no capacity.
      nodesRunning(driver)
          .filter(known -> !known.isEmpty())
          .ifPresent(known -> selected(claim, node, driver, known));
      // A claim's author can write the annotation too.
      if (!isAllowed(spec, node)) {
        selectNode(claim, null);
        throw ErrorKind.UNAVAILABLE.error(
            "node %s is not among the class's allowedTopologies, so the scheduler chooses again",
            node);
      }
      return isReady(claim, storageClass, spec, plugin, node)
          ? Optional.of(on(node, spec, Map.of()))
          : Optional.empty();
    }
    return nodesRunning(driver)
        .flatMap(nodes -> choice.choose(claim, storageClass, spec, plugin, nodes))
        .map(node -> on(node, spec, Map.of(DECIDED_BY, ROOM)));
  }

  /**
   * The scheduler heeds a driver's room only once that is published, so it may pick a node that
   * lacks the class's disk. An intent would tie the claim to that node for good.
   *
   * @return false while the node's first answer is awaited
   */
  private boolean isReady(
      ClaimObject claim,
      ClassObject storageClass,
      VolumeSpec spec,
      PluginStatus plugin,
      String node) {
    if (!plugin.capabilities().contains(Capability.REPORT_CAPACITY)) {
      return true;
    }
    Optional<List<Reading>> all = context.state().rooms.find(storageClass.name());
    Optional<Reading> own = context.state().rooms.onNode(storageClass.name(), node);
    if (all.isEmpty() || own.filter(one -> one.outcome() == Outcome.PENDING).isPresent()) {
      return false;
    }
    if (own.filter(Reading::works).isPresent()) {
      return true;
    }
    try {
      choice.requireWorking(spec, node);
    } catch (StorageException e) {
      // A slow or restarting agent is no reason to move a pod.
      if (context.agents().orElseThrow().isSilent(node)) {
        return true;
      }
      if (all.get().stream().noneMatch(Reading::works)) {
        throw e;
      }
      selectNode(claim, null);
      throw ErrorKind.UNAVAILABLE
          .error("%s; the scheduler chooses again", e.getMessage())
          .withCause(e);
    }
    return true;
  }

  private Placed besideSource(ClaimObject claim, VolumeSpec spec, Volume source) {
    String node =
        source
            .node()
            .orElseThrow(
                () ->
                    ErrorKind.UNAVAILABLE.error(
                        "spec.dataSource: the node of volume %s is not known", source.name()));
    if (!isAllowed(spec, node)) {
      throw ErrorKind.INVALID.error(
          "a copy is made on its source's node, %s, which is not among the class's allowedTopologies",
          node);
    }
    if (spec.selectedNode().filter(picked -> !picked.equals(node)).isPresent()) {
      // The scheduler then starts again, and considers no other node. Without the annotation it
      // could pick the wrong one for ever.
      selectNode(claim, node);
      context
          .events()
          .note(
              EventRecorder.Subject.of(ApiResource.CLAIM, claim.json()),
              "Provisioning",
              "a copy is made on its source's node, %s, so its pod has to run there"
                  .formatted(node));
    }
    return on(node, spec, Map.of(DECIDED_BY, SOURCE));
  }

  private boolean isAllowed(VolumeSpec spec, String node) {
    return context.agents().orElseThrow().nodes().allows(spec.requisiteTopologies(), node);
  }

  private Placed inSegments(
      ClaimObject claim, VolumeSpec spec, String driver, List<DriverNode> nodes) {
    Optional<DriverNode> selected =
        spec.selectedNode().map(node -> selected(claim, node, driver, nodes));
    SegmentChoice segments = new SegmentChoice(driver, spec.requisiteTopologies(), nodes);
    List<Topology> preferred =
        selected.map(segments::startingAt).orElseGet(() -> segments.spreadBy(claim.name()));
    return new Placed(
        spec.toBuilder().requisiteTopologies(segments.all()).preferredTopologies(preferred).build(),
        Map.of());
  }

  /** Sends the claim back to the scheduler if its node lacks the driver. */
  private DriverNode selected(
      ClaimObject claim, String name, String driver, List<DriverNode> nodes) {
    Optional<DriverNode> found = nodes.stream().filter(node -> node.name().equals(name)).findAny();
    if (found.isEmpty()) {
      selectNode(claim, null);
      throw ErrorKind.UNAVAILABLE.error(
          "node %s does not run the driver %s, so the scheduler chooses again", name, driver);
    }
    return found.get();
  }

  private Optional<List<DriverNode>> nodesRunning(String driver) {
    NodeWatches nodes = context.state().nodes;
    if (!nodes.isAllowed()) {
      throw ErrorKind.DENIED.error(
          "to place a volume, the controller's ClusterRole needs \"list\" and \"watch\" on \"nodes\" and \"csinodes\"");
    }
    return nodes.start().isDone() ? Optional.of(nodes.running(driver)) : Optional.empty();
  }

  /** Without a node, the claim goes back to the scheduler. */
  private void selectNode(ClaimObject claim, @Nullable String node) {
    context
        .api()
        .patchIfUnchanged(
            ApiResource.CLAIM,
            claim.json(),
            new Patch().annotation(ClaimObject.SELECTED_NODE, node).json());
  }

  private static Placed on(String node, VolumeSpec spec, Map<String, String> choices) {
    List<Topology> place = List.of(NodeSegment.of(node));
    return new Placed(
        spec.toBuilder()
            .selectedNode(node)
            .requisiteTopologies(place)
            .preferredTopologies(place)
            .build(),
        choices);
  }
}
