package io.davit.core.internal.nodecalls;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.ListedVolume;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.Intent;
import io.davit.core.Room;
import io.davit.core.Snapshots;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.internal.calls.CallOptions;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.lifecycle.NameMatch;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.NodeSegment;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A view of a runtime that sends a node-local plugin's work on its back end to an agent. */
public final class NodeVolumes extends RoutedVolumes {
  private final PluginInvoker invoker;
  private final NodeRoutes routes;
  private final VolumeLocator locator;

  public NodeVolumes(Davit runtime, NodeCaller caller) {
    this(runtime, caller, RoutedVolumes.invokerOf(runtime));
  }

  private NodeVolumes(Davit runtime, NodeCaller caller, PluginInvoker invoker) {
    super(invoker);
    this.invoker = invoker;
    routes = new NodeRoutes(caller, runtime, invoker.options());
    locator = new VolumeLocator(routes);
  }

  /** Returns whether a volume is sure to be on the node that it names, as an agent's is. */
  public static boolean isTied(Volume volume) {
    return VolumeLocator.isTied(volume);
  }

  /** Returns whether an agent has been told to make an intent's volume. */
  public static boolean hasBegunOnNode(Intent intent) {
    return intent.choices().containsKey(OutgoingCall.BEGUN_ON_NODE);
  }

  public boolean isNodeLocal(String plugin) {
    return routes.isNodeLocal(plugin);
  }

  /** Returns whether a node's agent has left its last call unanswered. */
  public boolean isSilent(String node) {
    return routes.caller().isSilent(node);
  }

  public AgentNodes nodes() {
    return routes.caller().nodes();
  }

  /** Returns the nodes that may hold a plugin's volumes, and fails if there is none. */
  public List<String> nodesOf(String plugin) {
    return locator.nodesOf(plugin);
  }

  /** Returns a node-local volume with its node, and any other as it is. */
  public Volume located(Volume volume) {
    return routes.isNodeLocal(volume) ? locator.locate(volume) : volume;
  }

  public Snapshot located(Snapshot snapshot) {
    return routes.isNodeLocal(snapshot.source()) ? locator.locate(snapshot) : snapshot;
  }

  /** Lets go of the source of a copy that is neither finished nor abandoned. */
  public void releaseSource(String node, String plugin, String name, List<String> holdKeys) {
    ObjectNode arguments = Json.object().set("keys", Json.array(holdKeys));
    routes.call(node, plugin, CallKind.RELEASE_SOURCE, name, arguments);
  }

  @Override
  public Volume provision(VolumeSpec spec, Intent intent) {
    String plugin = spec.provisioner();
    if (!isNodeLocal(plugin)) {
      return super.provision(spec, intent);
    }
    // A final failure, so that the intent is abandoned and a new one gets a node.
    String node =
        spec.selectedNode()
            .orElseThrow(
                () -> ErrorKind.FAILED.error("an earlier try named no node, so it starts again"));
    try {
      if (!isPlacedForAgent(spec) && !hasBegunOnNode(intent)) {
        requireNoTryElsewhere(spec, node);
      }
      JsonNode answer =
          routes.call(node, plugin, CallKind.PROVISION, spec.name(), routes.about(spec), intent);
      return NodeAnswers.provisioned(
          CallValues.volume(answer), spec, routes.driverOf(plugin), node);
    } catch (AgentNodes.WrittenOff e) {
      // This kind sends the claim back to the scheduler.
      throw new StorageException(ErrorKind.NO_ROOM, e.getMessage());
    } catch (AgentNodes.Down e) {
      boolean canGoElsewhere = hasNotBegun(spec, intent) && Copies.sourceOf(spec).isEmpty();
      throw canGoElsewhere ? ErrorKind.NO_ROOM.error("node %s is down", node) : e;
    }
  }

  /** Fails for good if another node has the volume, which the abandon then removes. */
  private void requireNoTryElsewhere(VolumeSpec spec, String named) {
    if (!routes.runtime().plugin(spec.provisioner()).capabilities().contains(Capability.LIST)) {
      throw ErrorKind.FAILED.error(
          "an earlier try may have run on another node, so it starts again");
    }
    Optional<String> other =
        VolumeLocator.firstAnswer(
                whereItMayHaveRun(spec),
                node -> Optional.of(node).filter(asked -> has(asked, spec)))
            .filter(node -> !node.equals(named));
    if (other.isPresent()) {
      throw ErrorKind.FAILED.error(
          "an earlier try ran on node %s, so it starts again", other.get());
    }
  }

  private boolean has(String node, VolumeSpec spec) {
    return list(spec.toBuilder().selectedNode(node).build()).stream()
        .anyMatch(volume -> NameMatch.endsWith(volume.name(), spec.name()));
  }

  /** Only a request that was placed for an agent is sure to be marked when it begins. */
  private static boolean hasNotBegun(VolumeSpec spec, Intent intent) {
    return isPlacedForAgent(spec) && !hasBegunOnNode(intent);
  }

  private static boolean isPlacedForAgent(VolumeSpec spec) {
    return spec.selectedNode()
        .filter(node -> spec.requisiteTopologies().equals(List.of(NodeSegment.of(node))))
        .isPresent();
  }

  /** A request of release 0.1.0 ran on the controller's node, whichever it names. */
  private List<String> whereItMayHaveRun(VolumeSpec spec) {
    List<String> others = isPlacedForAgent(spec) ? List.of() : nodesOf(spec.provisioner());
    return Stream.concat(spec.selectedNode().stream(), others.stream()).distinct().toList();
  }

  @Override
  public void abandon(VolumeSpec spec, Intent intent) {
    String plugin = spec.provisioner();
    if (!isNodeLocal(plugin)) {
      super.abandon(spec, intent);
    } else if (!hasNotBegun(spec, intent)) {
      for (String node : whereItMayHaveRun(spec)) {
        routes.call(node, plugin, CallKind.ABANDON, spec.name(), CallValues.about(spec), intent);
      }
    }
  }

  @Override
  public Expansion expand(Volume volume, long sizeBytes) {
    if (!routes.isNodeLocal(volume)) {
      return super.expand(volume, sizeBytes);
    }
    Volume tied = locator.locate(volume);
    JsonNode answer =
        call(tied, CallKind.EXPAND, CallValues.about(tied).put("sizeBytes", sizeBytes));
    return NodeAnswers.grown(CallValues.expansion(answer), sizeBytes, tied.node().orElseThrow());
  }

  @Override
  public void delete(Volume volume) {
    if (routes.isNodeLocal(volume)) {
      Volume tied = locator.locate(volume);
      call(tied, CallKind.DELETE, CallValues.about(tied));
    } else {
      super.delete(volume);
    }
  }

  @Override
  public boolean exists(Volume volume) {
    if (!routes.isNodeLocal(volume)) {
      return super.exists(volume);
    }
    Volume tied = locator.locate(volume);
    return call(tied, CallKind.EXISTS, CallValues.about(tied)).asBoolean();
  }

  @Override
  public List<ListedVolume> list(VolumeSpec spec) {
    return isNodeLocal(spec.provisioner())
        ? CallValues.listing(routes.ask(CallKind.LIST, spec))
        : super.list(spec);
  }

  @Override
  public List<Room> room(VolumeSpec spec) {
    return isNodeLocal(spec.provisioner())
        ? CallValues.rooms(routes.ask(CallKind.ROOM, spec))
        : super.room(spec);
  }

  @Override
  public Snapshots snapshots() {
    return new NodeSnapshots(super.snapshots(), routes, locator);
  }

  @Override
  protected Volumes with(CallOptions options) {
    return new NodeVolumes(routes.runtime(), routes.caller(), invoker.with(options));
  }

  private JsonNode call(Volume tied, CallKind kind, ObjectNode arguments) {
    return routes.call(tied.node().orElseThrow(), tied.driver(), kind, tied.name(), arguments);
  }
}
