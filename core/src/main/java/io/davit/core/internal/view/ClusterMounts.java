package io.davit.core.internal.view;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.nodecalls.NodeMounts;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.kubernetes.ClusterMount;
import io.davit.core.kubernetes.Health;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** Lists the mounts of all nodes, each with its claim and its pod. */
final class ClusterMounts {
  private record Row(
      String node,
      Optional<String> target,
      Optional<String> volumeName,
      Optional<ObjectRef> claim,
      Optional<ObjectRef> pod,
      boolean isReadOnly,
      OptionalLong usedBytes,
      Health health,
      Optional<String> reason)
      implements ClusterMount {}

  private final Scene scene;
  private final Gaps gaps;
  private final List<VolumeObject> volumes;
  private final Map<List<String>, VolumeObject> byHandle = new HashMap<>();
  private final Map<String, VolumeObject> boundByClaim = new HashMap<>();
  private final Map<String, List<UserPod>> podsByNode = new HashMap<>();

  ClusterMounts(Scene scene, Gaps gaps) {
    this.scene = scene;
    this.gaps = gaps;
    volumes = scene.volumes().stream().filter(scene::isOurs).toList();
    // Of two objects for one volume, as after a move, the bound one is in use.
    volumes.forEach(
        volume ->
            byHandle.merge(
                List.of(volume.driver().orElse(""), volume.handle()),
                volume,
                (first, next) -> first.is(Phase.BOUND) ? first : next));
    volumes.stream()
        .filter(volume -> volume.is(Phase.BOUND))
        .forEach(volume -> boundByClaim.put(volume.claimKey(), volume));
    for (UserPod pod : gaps.ifAllowed(() -> scene.pods("")).orElse(List.of())) {
      pod.node()
          .ifPresent(node -> podsByNode.computeIfAbsent(node, any -> new ArrayList<>()).add(pod));
    }
  }

  /** Returns Davit's drivers on each node that has any. */
  static Map<String, List<String>> driversByNode(Scene scene) {
    Map<String, List<String>> drivers = new TreeMap<>();
    for (ObjectNode node : scene.list(ApiResource.CSI_NODE, "")) {
      drivers.put(
          Meta.name(node),
          node.at("/spec/drivers")
              .valueStream()
              .map(one -> one.path("name").asText())
              .filter(scene::isOurs)
              .toList());
    }
    drivers.values().removeIf(List::isEmpty);
    return drivers;
  }

  List<ClusterMount> list(boolean measure) {
    List<ClusterMount> rows = new ArrayList<>();
    AgentSurvey.ask(scene, questions(), measure, gaps)
        .forEach(
            (node, answer) -> {
              answer.failure().ifPresent(why -> rows.add(unknown(node, why)));
              answer.mounts().forEach(mount -> rows.add(row(node, mount)));
              if (answer.failure().isEmpty()) {
                rows.addAll(unrecorded(node, answer.mounts()));
              }
            });
    return rows;
  }

  /** Kubelet drops the drivers of an agent that is down, so a pod's node counts without them. */
  private Map<String, AgentSurvey.Question> questions() {
    Map<String, String> driverOfClaim = new HashMap<>();
    volumes.forEach(volume -> driverOfClaim.put(volume.claimKey(), volume.driver().orElseThrow()));
    Map<String, AgentSurvey.Question> questions = new TreeMap<>();
    podsByNode.forEach(
        (node, pods) ->
            pods.stream()
                .flatMap(pod -> pod.claimKeys().stream())
                .filter(driverOfClaim::containsKey)
                .map(driverOfClaim::get)
                .findAny()
                .ifPresent(
                    driver -> questions.put(node, new AgentSurvey.Question(driver, Set.of()))));
    driversByNode(scene)
        .forEach(
            (node, drivers) ->
                questions.put(node, new AgentSurvey.Question(drivers.get(0), Set.of())));
    return questions;
  }

  private ClusterMount row(String node, NodeMounts.Mounted mount) {
    Optional<VolumeObject> volume =
        Optional.ofNullable(byHandle.get(List.of(mount.driver(), mount.handle())));
    MountState state = MountState.of(mount);
    return new Row(
        node,
        Optional.of(mount.target()),
        volume.map(VolumeObject::name),
        volume.flatMap(VolumeObject::claim),
        podsByNode.getOrDefault(node, List.of()).stream()
            .filter(pod -> mount.isOf(pod.uid()))
            .findAny()
            .map(UserPod::ref),
        mount.readOnly(),
        mount.usedBytes(),
        state.health(),
        state.reason());
  }

  /** Returns a row for each volume of a running pod that its agent has left out. Each is a gap. */
  private List<ClusterMount> unrecorded(String node, List<NodeMounts.Mounted> mounts) {
    List<ClusterMount> rows = new ArrayList<>();
    for (UserPod pod : podsByNode.getOrDefault(node, List.of())) {
      if (!pod.hasStarted() || pod.isBeingDeleted()) {
        continue;
      }
      for (String key : new TreeSet<>(pod.claimKeys())) {
        VolumeObject volume = boundByClaim.get(key);
        if (volume != null
            && mounts.stream().noneMatch(mount -> PodSteps.joins(mount, volume, pod))) {
          gaps.add(PodSteps.unrecorded(volume.claim().orElseThrow(), pod));
          rows.add(
              new Row(
                  node,
                  Optional.empty(),
                  Optional.of(volume.name()),
                  volume.claim(),
                  Optional.of(pod.ref()),
                  false,
                  OptionalLong.empty(),
                  Health.UNKNOWN,
                  Optional.of(PodSteps.NO_RECORD)));
        }
      }
    }
    return rows;
  }

  private static ClusterMount unknown(String node, String why) {
    return new Row(
        node,
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        Optional.empty(),
        false,
        OptionalLong.empty(),
        Health.UNKNOWN,
        Optional.of(why));
  }
}
