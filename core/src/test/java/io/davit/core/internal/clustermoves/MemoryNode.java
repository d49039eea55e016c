package io.davit.core.internal.clustermoves;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.AttachmentObject;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.NodeFacts;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.ssh.relay.RelayEnd;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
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

  /** Whether pods can reach each other. */
  boolean connected = true;

  /** Whether a relay that cannot connect still goes on trying. */
  boolean relayKeepsTrying;

  /** Changes each pod of the workload. */
  Consumer<ObjectNode> template = pod -> {};

  Optional<ObjectNode> copyPodStatus = Optional.empty();

  private final MemoryCluster cluster;
  private final Set<String> joined = new HashSet<>();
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

  /** Returns the node that the scheduler would choose for the pod that waits for a claim. */
  Optional<String> chosenFor(String claim) {
    return cluster.all(ApiResource.POD).stream()
        .filter(pod -> claims(pod).contains(claim))
        .findFirst()
        .flatMap(this::schedule);
  }

  private Optional<String> schedule(JsonNode pod) {
    if (cluster.all(ApiResource.NODE).isEmpty()) {
      return Optional.of(NAME);
    }
    JsonNode terms = pod.path("spec").path("affinity").findPath("nodeSelectorTerms");
    boolean tolerant = pod.at("/spec/tolerations").toString().contains("Exists");
    List<VolumeObject> volumes =
        claims(pod).stream()
            .flatMap(name -> cluster.get(ApiResource.CLAIM, "shop/" + name).stream())
            .flatMap(claim -> new ClaimObject(claim).volumeName().stream())
            .flatMap(name -> cluster.get(ApiResource.VOLUME, name).stream())
            .map(VolumeObject::new)
            .toList();
    return cluster.all(ApiResource.NODE).stream()
        .filter(node -> tolerant || !node.at("/spec/unschedulable").asBoolean())
        .map(ClusterNodes::facts)
        .filter(node -> terms.isEmpty() || terms.valueStream().anyMatch(node::satisfies))
        .filter(node -> volumes.stream().allMatch(node::canReach))
        .map(NodeFacts::name)
        .findFirst();
  }

  /** Ends a pod's containers as the kernel does when memory runs out. */
  void kill(ObjectNode pod) {
    end(pod, 137);
  }

  boolean protects(String claim) {
    return cluster.all(ApiResource.POD).stream()
        .anyMatch(pod -> claims(pod).contains(claim) && ClaimPods.nodeOf(pod).isPresent());
  }

  boolean applicationHas(String handle) {
    return running().anyMatch(pod -> !isCopy(pod) && handle(pod).equals(handle));
  }

  void sync() {
    if (replicated && cluster.get(ApiResource.POD, "shop/db-0").isEmpty()) {
      ObjectNode pod = pod("db-0", "data");
      ObjectNode owner = pod.withArray("/metadata/ownerReferences").addObject();
      owner.put("uid", WORKLOAD).put("kind", "StatefulSet").put("controller", true);
      template.accept(pod);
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
      disk(handle(pod)).add(line);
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
      } else if (isLinked(pod) && !connected && relayKeepsTrying) {
        logs.put(Meta.name(pod), List.of("2026-01-01T12:00:00Z davit progress 0 0 0 connecting"));
      } else if (isLinked(pod) && sourceOf(pod).isEmpty()) {
        say(pod, "davit failed UNAVAILABLE the link has failed");
        end(pod, joined.contains(Meta.uid(pod)) ? RelayEnd.BROKEN : RelayEnd.UNREACHABLE);
      } else if (isCopy(pod) && !serves(pod) && !"".equals(faults.get(purpose(pod)))) {
        String fault = faults.get(purpose(pod));
        say(pod, fault == null ? "davit done yes 3000 4 3000 20" : fault);
        sourceOf(pod).ifPresent(source -> end(source, 0));
        end(pod, fault == null ? 0 : 1);
      }
    }
  }

  private void end(ObjectNode pod, int code) {
    setState(pod, code == 0 ? "Succeeded" : "Failed", "terminated").put("exitCode", code);
    stop(pod);
  }

  /** Returns the running pod that a target's relay is pointed to, if both have the same keys. */
  private Optional<ObjectNode> sourceOf(JsonNode pod) {
    return running()
        .filter(other -> connected && isLinked(pod) && serves(other))
        .filter(other -> other.at("/status/podIP").equals(pod.at("/spec/containers/1/env/0/value")))
        .filter(other -> other.findValue("secretName").equals(pod.findValue("secretName")))
        .findFirst();
  }

  private static boolean serves(JsonNode pod) {
    return purpose(pod).equals("serve");
  }

  private static boolean isLinked(JsonNode pod) {
    return pod.at("/spec/containers").size() == 2 && !serves(pod);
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
      Optional<String> node = schedule(pod);
      if (node.isEmpty()) {
        return;
      }
      pod.withObject("/spec").put("nodeName", node.get());
      cluster.store(ApiResource.POD, pod);
    }
    if (pod.findValuesAsText("secretName").stream()
        .anyMatch(name -> cluster.get(ApiResource.SECRET, "shop/" + name).isEmpty())) {
      return;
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
      if (isCopy(pod) && !serves(pod)) {
        copy(pod);
      }
    }
  }

  private void copy(ObjectNode pod) {
    passes.add(purpose(pod));
    copyPods.add(pod.deepCopy());
    if (running().filter(one -> isCopy(one) && !serves(one)).count() > 1) {
      cluster.harm.add("two copies ran at once");
    }
    sourceOf(pod).ifPresent(source -> joined.add(Meta.uid(pod)));
    List<String> handles =
        Stream.concat(sourceOf(pod).stream(), Stream.of(pod))
            .flatMap(one -> requireNonNull(mounts.get(Meta.uid(one))).stream())
            .map(VolumeObject::handle)
            .toList();
    if (handles.size() == 2) {
      String from = handles.get(0);
      String to = handles.get(1);
      if (applicationHas(to) || from.equals(to)) {
        cluster.harm.add("a copy ran into the claim's volume");
      }
      cluster.controllers.disks.put(to, new ArrayList<>(disk(from)));
      say(pod, "davit progress 1000 3000 10 copying");
      if (purpose(pod).equals("last") && applicationHas(from)) {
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
    ObjectNode status = pod.putObject("status").put("phase", phase);
    status.put("podIP", "address-of-" + Meta.uid(pod));
    ObjectNode details = Json.object();
    for (String name : List.of("copy", "relay")) {
      if (name.equals("copy") || pod.at("/spec/containers").size() == 2) {
        ObjectNode container = status.withArrayProperty("containerStatuses").addObject();
        // A relay outlives its script's failure, and then ends well.
        container
            .put("name", name)
            .putObject("state")
            .set(state, name.equals("copy") ? details : Json.object());
      }
    }
    return details;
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

  private String handle(JsonNode pod) {
    return requireNonNull(mounts.get(Meta.uid(pod))).get(0).handle();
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
