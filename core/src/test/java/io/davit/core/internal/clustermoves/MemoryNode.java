package io.davit.core.internal.clustermoves;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.AttachmentObject;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The scheduler, kubelet and the attacher, with an application that writes whenever it can. A pod
 * takes time to end, a pass to run and a volume to detach.
 */
final class MemoryNode {
  static final String WORKLOAD = "the-stateful-set";
  static final String NAME = "worker";

  private static final String ALIVE = "test/alive";

  /** Every write that the application was told is safe. */
  final List<String> acknowledged = new ArrayList<>();

  /** The purposes of the passes that have started; a pod that only mounts has "mount". */
  final List<String> passes = new ArrayList<>();

  final List<ObjectNode> copyPods = new ArrayList<>();

  /** By purpose: the line with which a pass fails; with empty text it hangs. */
  final Map<String, String> faults = new HashMap<>();

  /** Whether the workload has a pod. */
  boolean replicated = true;

  boolean applicationStarts = true;
  Optional<ObjectNode> copyPodStatus = Optional.empty();

  private final MemoryCluster cluster;
  private final Map<String, List<VolumeObject>> mounts = new HashMap<>();
  private final Map<String, List<String>> logs = new HashMap<>();

  MemoryNode(MemoryCluster cluster) {
    this.cluster = cluster;
  }

  /** Returns a pod of the application. */
  static ObjectNode pod(String name, String claim) {
    ObjectNode pod = ApiResource.POD.object("shop", name);
    ObjectNode volume = pod.withArray("/spec/volumes").addObject().put("name", "data");
    volume.putObject("persistentVolumeClaim").put("claimName", claim);
    return pod;
  }

  List<String> log(String pod) {
    return logs.getOrDefault(pod, List.of());
  }

  boolean wants(String claim) {
    return cluster.all(ApiResource.POD).stream().anyMatch(pod -> claims(pod).contains(claim));
  }

  boolean protects(String claim) {
    return cluster.all(ApiResource.POD).stream()
        .anyMatch(pod -> claims(pod).contains(claim) && ClaimPods.nodeOf(pod).isPresent());
  }

  boolean applicationHas(String handle) {
    return running().anyMatch(pod -> !isCopy(pod) && handle(pod, 0).equals(handle));
  }

  void sync() {
    if (replicated && cluster.get(ApiResource.POD, "shop/db-0").isEmpty()) {
      ObjectNode pod = pod("db-0", "data");
      ObjectNode owner = pod.withArray("/metadata/ownerReferences").addObject();
      owner.put("uid", WORKLOAD).put("kind", "StatefulSet").put("controller", true);
      cluster.add(ApiResource.POD, pod);
    }
    for (ObjectNode pod : cluster.all(ApiResource.POD)) {
      if (!pod.has("status") && !Meta.isDeleting(pod)) {
        start(pod);
      }
    }
  }

  void write() {
    for (ObjectNode pod : running().filter(one -> !isCopy(one)).toList()) {
      String line = "write " + acknowledged.size();
      disk(handle(pod, 0)).add(line);
      acknowledged.add(line);
    }
  }

  void advance() {
    write();
    for (ObjectNode attachment : cluster.all(ApiResource.ATTACHMENT)) {
      String name = new AttachmentObject(attachment).volumeName();
      if (mounts.values().stream().flatMap(List::stream).noneMatch(v -> v.name().equals(name))) {
        cluster.remove(ApiResource.ATTACHMENT, attachment);
      }
    }
    for (ObjectNode pod : running().toList()) {
      if (Meta.isDeleting(pod)) {
        stop(pod);
      } else if (isCopy(pod) && !"".equals(faults.get(purpose(pod)))) {
        String fault = faults.get(purpose(pod));
        say(pod, fault == null ? "davit done yes 3000 4 3000 20" : fault);
        setState(pod, fault == null ? "Succeeded" : "Failed", "terminated")
            .put("exitCode", fault == null ? 0 : 1);
        stop(pod);
      }
    }
  }

  private void start(ObjectNode pod) {
    List<ClaimObject> claims =
        claims(pod).stream()
            .flatMap(name -> cluster.get(ApiResource.CLAIM, "shop/" + name).stream())
            .map(ClaimObject::new)
            .filter(claim -> claim.is(Phase.BOUND) && !claim.isBeingDeleted())
            .toList();
    if (claims.size() < claims(pod).size() || !(isCopy(pod) || applicationStarts)) {
      return;
    }
    if (ClaimPods.nodeOf(pod).isEmpty()) {
      pod.withObject("/spec").put("nodeName", NAME);
      cluster.store(ApiResource.POD, pod);
    }
    if (isCopy(pod) && copyPodStatus.isPresent()) {
      cluster.store(ApiResource.POD, pod.set("status", copyPodStatus.get()));
      return;
    }
    List<VolumeObject> volumes =
        claims.stream()
            .flatMap(
                claim ->
                    cluster
                        .get(ApiResource.VOLUME, claim.volumeName().orElseThrow())
                        .map(volume -> new VolumeObject(volume.deepCopy()))
                        .filter(volume -> volume.claimUid().equals(claim.uid()))
                        .stream())
            .toList();
    if (volumes.size() == claims.size()) {
      volumes.forEach(this::attach);
      mounts.put(Meta.uid(pod), volumes);
      setState(pod, "Running", "running");
      pod.withArray("/status/conditions").addObject().put("type", "Ready").put("status", "True");
      pod.withArray("/metadata/finalizers").add(ALIVE);
      cluster.store(ApiResource.POD, pod);
      if (isCopy(pod)) {
        copy(pod);
      }
    }
  }

  private void copy(ObjectNode pod) {
    passes.add(purpose(pod));
    copyPods.add(pod.deepCopy());
    if (running().filter(MemoryNode::isCopy).count() > 1) {
      cluster.harm.add("two copies ran at once");
    }
    if (claims(pod).size() == 2) {
      if (applicationHas(handle(pod, 1)) || handle(pod, 0).equals(handle(pod, 1))) {
        cluster.harm.add("a copy ran into the claim's volume");
      }
      cluster.controllers.disks.put(handle(pod, 1), new ArrayList<>(disk(handle(pod, 0))));
      say(pod, "davit progress 1000 3000 10 copying");
      if (purpose(pod).equals("last") && applicationHas(handle(pod, 0))) {
        cluster.harm.add("the last pass began beside the application");
      }
    }
  }

  private void attach(VolumeObject volume) {
    if (cluster.get(ApiResource.ATTACHMENT, volume.name()).isEmpty()) {
      ObjectNode attachment = ApiResource.ATTACHMENT.object("", volume.name());
      attachment.putObject("spec").put("nodeName", NAME);
      attachment.withObject("/spec/source").put("persistentVolumeName", volume.name());
      cluster.add(ApiResource.ATTACHMENT, attachment);
    }
  }

  private void stop(ObjectNode pod) {
    mounts.remove(Meta.uid(pod));
    pod.withObject("/metadata").remove("finalizers");
    cluster.store(ApiResource.POD, pod);
  }

  private static ObjectNode setState(ObjectNode pod, String phase, String state) {
    return pod.putObject("status")
        .put("phase", phase)
        .putArray("containerStatuses")
        .addObject()
        .putObject("state")
        .putObject(state);
  }

  private void say(ObjectNode pod, String line) {
    List<String> log = logs.computeIfAbsent(Meta.name(pod), unused -> new ArrayList<>());
    log.add("2026-01-01T12:00:0" + log.size() + "Z " + line);
  }

  private List<String> disk(String handle) {
    return cluster.controllers.disks.getOrDefault(handle, new ArrayList<>());
  }

  private Stream<ObjectNode> running() {
    return cluster.all(ApiResource.POD).stream().filter(pod -> mounts.containsKey(Meta.uid(pod)));
  }

  private String handle(JsonNode pod, int index) {
    return requireNonNull(mounts.get(Meta.uid(pod))).get(index).handle();
  }

  private static String purpose(JsonNode pod) {
    return pod.at("/spec/containers/0/command/4").asText("purpose=mount").replace("purpose=", "");
  }

  private static boolean isCopy(JsonNode pod) {
    return pod.at("/spec/containers/0/name").asText().equals("copy");
  }

  private static List<String> claims(JsonNode pod) {
    return pod.at("/spec/volumes").findValuesAsText("claimName");
  }
}
