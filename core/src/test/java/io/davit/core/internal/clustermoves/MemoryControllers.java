package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;

/** The controller manager's rules for claims, volumes, Jobs and owners, and a provisioner. */
final class MemoryControllers {
  /** The data, by handle: one entry for each write. */
  final Map<String, List<String>> disks = new TreeMap<>();

  /** The data of each snapshot, by its name. */
  final Map<String, List<String>> snapshots = new HashMap<>();

  /** By class. Changes the volume that is provisioned. */
  final Map<String, Consumer<ObjectNode>> quirks = new HashMap<>();

  /** While it is set, no volume is made or deleted, and the event says this. */
  Optional<String> backEndError = Optional.empty();

  private final MemoryCluster cluster;
  private final Map<String, String> syncedClaims = new HashMap<>();
  private long resyncs;

  MemoryControllers(MemoryCluster cluster) {
    this.cluster = cluster;
  }

  void sync() {
    if (cluster.clock().toSeconds() / 15 > resyncs) {
      resyncs = cluster.clock().toSeconds() / 15;
      syncedClaims.clear();
    }
    cluster.all(ApiResource.CLAIM).forEach(this::syncClaim);
    cluster.all(ApiResource.VOLUME).forEach(this::syncVolume);
    cluster.all(ApiResource.JOB).forEach(this::syncJob);
    collectGarbage();
  }

  void checkVolumes() {
    Set<String> handles = new HashSet<>();
    for (ObjectNode object : cluster.all(ApiResource.VOLUME)) {
      VolumeObject volume = new VolumeObject(object);
      handles.add(volume.handle());
      if (volume.claimUid().isEmpty()) {
        cluster.harm.add("any claim could take " + volume.name());
      }
      // A provisioner may act on this before the controller manager has seen the change.
      if (volume.isReleased() && hasDeletePolicy(volume) && claimOf(volume).isPresent()) {
        cluster.harm.add(volume.name() + " could be deleted under its claim");
      }
    }
    if (!handles.containsAll(disks.keySet())) {
      cluster.harm.add("no object is left for one of " + disks.keySet());
    }
  }

  void warn(JsonNode about, String reason, String message) {
    ObjectNode event = ApiResource.EVENT.object("shop", reason + Meta.uid(about));
    event.put("reason", reason).put("message", message);
    event.putObject("involvedObject").put("uid", Meta.uid(about));
    if (cluster.get(ApiResource.EVENT, Meta.key(event)).isEmpty()) {
      cluster.add(ApiResource.EVENT, event);
    }
  }

  /** As in Kubernetes, a bound claim is looked at when it changes, and not when its volume does. */
  private void syncClaim(ObjectNode object) {
    ClaimObject claim = new ClaimObject(object);
    if (claim.isBeingDeleted() && !cluster.node.protects(claim.name())) {
      dropFinalizer(ApiResource.CLAIM, object, MemoryCluster.CLAIM_PROTECTION);
      return;
    }
    if (claim.volumeName().isEmpty()) {
      provision(object);
      return;
    }
    if (Meta.version(object).equals(syncedClaims.get(claim.uid()))) {
      return;
    }
    Optional<VolumeObject> volume =
        cluster
            .get(ApiResource.VOLUME, claim.volumeName().get())
            .map(VolumeObject::new)
            .filter(found -> found.claimUid().equals(claim.uid()));
    if (volume.isPresent() && !claim.is(Phase.BOUND)) {
      object.withObject("/status").set("capacity", volume.get().spec().get("capacity").deepCopy());
      setPhase(ApiResource.CLAIM, object, "Bound");
    } else if (volume.isEmpty() && claim.is(Phase.BOUND)) {
      setPhase(ApiResource.CLAIM, object, "Lost");
    }
    syncedClaims.put(claim.uid(), Meta.version(object));
  }

  private void provision(ObjectNode object) {
    ClaimObject claim = new ClaimObject(object);
    ClassObject from =
        new ClassObject(cluster.get(ApiResource.CLASS, claim.className()).orElseThrow());
    if (claim.isBeingDeleted() || (from.waitsForConsumer() && !cluster.node.wants(claim.name()))) {
      return;
    }
    Optional<String> node =
        from.waitsForConsumer()
            ? cluster.node.chosenFor(claim.name())
            : claim.selectedNode().or(() -> Optional.of(MemoryNode.NAME));
    if (node.isEmpty()) {
      return;
    }
    if (backEndError.isPresent()) {
      warn(object, "ProvisioningFailed", backEndError.get());
      return;
    }
    ObjectNode volume = ApiResource.VOLUME.object("", claim.provisionedName());
    MoveMarks.annotations(volume).put(VolumeObject.PROVISIONED_BY, from.provisioner());
    ObjectNode spec = volume.putObject("spec").put("storageClassName", from.name());
    spec.put("persistentVolumeReclaimPolicy", from.reclaimPolicy());
    spec.put("volumeMode", claim.volumeMode().toString());
    spec.set("accessModes", claim.spec().get("accessModes").deepCopy());
    spec.putObject("capacity").put("storage", claim.request());
    String handle = from.name() + ":" + claim.uid();
    spec.putObject("csi").put("driver", from.provisioner()).put("volumeHandle", handle);
    PersistentVolumes.setClaim(volume, claim.ref(), claim.uid());
    if (from.parameters().containsKey("onOneNode")) {
      tie(volume, node.get());
    }
    quirks.getOrDefault(from.name(), unused -> {}).accept(volume);
    disks.put(
        handle,
        new ArrayList<>(
            claim.dataSource().map(key -> snapshots.get(key.name())).orElse(List.of())));
    cluster.add(ApiResource.VOLUME, volume);
    object.withObject("/spec").put("volumeName", Meta.name(volume));
    cluster.store(ApiResource.CLAIM, object);
  }

  /** Uses a label of the driver's own, as most do. */
  static void tie(ObjectNode volume, String node) {
    volume
        .withObjectProperty("spec")
        .set(
            "nodeAffinity",
            MovingClaim.json(
                """
                {'required': {'nodeSelectorTerms': [{'matchExpressions': [
                  {'key': 'example.com/host', 'operator': 'In', 'values': ['id-%s']}]}]}}"""
                    .formatted(node)));
  }

  private void syncVolume(ObjectNode object) {
    VolumeObject volume = new VolumeObject(object);
    Optional<ClaimObject> claim = claimOf(volume);
    if (volume.claimUid().isEmpty()) {
      setPhase(ApiResource.VOLUME, object, "Available");
    } else if (claim.isPresent()) {
      if (!claim.get().volumeName().equals(Optional.of(volume.name()))) {
        cluster.harm.add(volume.name() + " would be unbound or deleted: its claim has another");
      }
      setPhase(ApiResource.VOLUME, object, "Bound");
    } else {
      setPhase(ApiResource.VOLUME, object, "Released");
      if (hasDeletePolicy(volume) && volume.provisionedBy().isPresent()) {
        reclaim(object);
      }
      if (volume.isBeingDeleted()) {
        dropFinalizer(ApiResource.VOLUME, object, MemoryCluster.VOLUME_PROTECTION);
      }
    }
  }

  private void reclaim(ObjectNode object) {
    VolumeObject volume = new VolumeObject(object);
    if (backEndError.isPresent()) {
      warn(object, "VolumeFailedDelete", backEndError.get());
      return;
    }
    if (cluster.node.applicationHas(volume.handle())) {
      cluster.harm.add(volume.handle() + " was deleted under the application");
    }
    disks.remove(volume.handle());
    cluster.remove(ApiResource.VOLUME, object);
  }

  private void syncJob(ObjectNode job) {
    if (job.at("/spec/suspend").asBoolean() || job.at("/status").has("failed")) {
      return;
    }
    String name = Meta.name(job) + "-pod";
    if (!job.has("status")) {
      ObjectNode pod = job.at("/spec/template").deepCopy();
      ObjectNode metadata = pod.withObject("/metadata").put("name", name).put("namespace", "shop");
      metadata.putArray("ownerReferences").addObject().put("uid", Meta.uid(job)).put("kind", "Job");
      cluster.add(ApiResource.POD, pod);
      job.putObject("status");
      cluster.store(ApiResource.JOB, job);
    } else if (cluster.get(ApiResource.POD, "shop/" + name).isEmpty()) {
      job.putObject("status").put("failed", 1);
      cluster.store(ApiResource.JOB, job);
    }
  }

  private void collectGarbage() {
    Set<String> owners = new HashSet<>(Set.of("", MemoryNode.WORKLOAD));
    cluster.all(ApiResource.CLAIM).forEach(claim -> owners.add(Meta.uid(claim)));
    cluster.all(ApiResource.JOB).forEach(job -> owners.add(Meta.uid(job)));
    for (ApiResource kind :
        List.of(ApiResource.CLAIM, ApiResource.JOB, ApiResource.POD, ApiResource.SECRET)) {
      cluster.all(kind).stream()
          .filter(object -> !owners.contains(object.at("/metadata/ownerReferences/0/uid").asText()))
          .forEach(object -> cluster.remove(kind, object));
    }
  }

  private Optional<ClaimObject> claimOf(VolumeObject volume) {
    return cluster
        .get(ApiResource.CLAIM, volume.claimKey())
        .map(ClaimObject::new)
        .filter(claim -> claim.uid().equals(volume.claimUid()));
  }

  private static boolean hasDeletePolicy(VolumeObject volume) {
    return volume.reclaimPolicy().equals(VolumeObject.DELETE);
  }

  private void dropFinalizer(ApiResource kind, ObjectNode object, String name) {
    List<String> names = new ArrayList<>(Meta.finalizers(object));
    if (names.remove(name)) {
      object.withObject("/metadata").set("finalizers", Json.array(names));
      cluster.store(kind, object);
    }
  }

  private void setPhase(ApiResource kind, ObjectNode object, String phase) {
    if (!object.at("/status/phase").asText().equals(phase)) {
      object.withObject("/status").put("phase", phase);
      cluster.store(kind, object);
    }
  }
}
