package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.AttachmentObject;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.PodObject;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.lifecycle.HandWrittenVolume;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.NodeAffinity;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the leader keeps in memory of the cluster: a few hundred bytes for each object. */
final class ClusterState implements AutoCloseable {
  /**
   * Indexed while unbound: by the name of the volume that it would get, its source and its class.
   */
  final SummaryInformer<ClaimState> claims;

  /** Indexed for {@link #availableFor} and {@link #withHandle}. */
  final SummaryInformer<VolumeState> volumes;

  final SummaryInformer<ClassObject> classes;

  /** Indexed by volume. */
  final SummaryInformer<AttachmentState> attachments;

  /** The names of the CSIDriver objects; started only for a take-over. */
  final SummaryInformer<String> drivers;

  /** Indexed by the keys of their claims; started at first need. */
  final SummaryInformer<PodState> pods;

  final SnapshotWatches snapshots;
  final NodeWatches nodes;
  final PolledRooms rooms = new PolledRooms();

  /**
   * A claim.
   *
   * @param unbound all that provisioning needs, while it wants a volume
   * @param source what it is to be a copy of, while it wants a volume
   * @param capacityBytes 0 until it is bound
   */
  record ClaimState(
      String key,
      String uid,
      String className,
      String volumeName,
      @Nullable ClaimObject unbound,
      @Nullable Key source,
      boolean heldAsSource,
      long requestBytes,
      long capacityBytes,
      String resizer) {
    static ClaimState of(JsonNode json) {
      ClaimObject claim = new ClaimObject(json);
      return new ClaimState(
          Meta.key(json),
          claim.uid(),
          claim.className().intern(),
          claim.volumeName().orElse(""),
          claim.wantsVolume() ? new ClaimObject(essentials(json)) : null,
          claim.wantsVolume() ? sourceOf(claim) : null,
          claim.finalizers().contains(SourceKind.CLAIM.finalizer),
          bytes(claim.request()),
          claim.is(Phase.BOUND) ? bytes(claim.capacity()) : 0,
          Meta.annotation(json, "volume.kubernetes.io/storage-resizer").intern());
    }

    private static @Nullable Key sourceOf(ClaimObject claim) {
      try {
        return claim.dataSource().orElse(null);
      } catch (StorageException refusedWhenItIsProvisioned) {
        return null;
      }
    }

    private List<String> indexKeys() {
      return Stream.concat(
              Stream.ofNullable(unbound)
                  .flatMap(claim -> Stream.of(claim.provisionedName(), classKey(className))),
              Stream.ofNullable(source).map(its -> SourceKind.of(its).describe(its.fullName())))
          .toList();
    }

    boolean wantsGrowth() {
      return capacityBytes > 0 && requestBytes > capacityBytes;
    }
  }

  /**
   * A volume.
   *
   * @param driver empty unless it is a CSI volume
   * @param node empty unless its object names the node that it lives on
   * @param claimKey empty if it refers to no claim
   * @param intentUid the intent that it fulfils, if a controller made it
   * @param groupId the text of its annotation
   * @param available the object, while a claim could take it
   */
  record VolumeState(
      String name,
      String className,
      String driver,
      String handle,
      String node,
      String claimKey,
      String intentUid,
      boolean madeForItsClaim,
      String groupId,
      boolean swapping,
      boolean growingOnNode,
      RoomTriggers.Footprint footprint,
      ReclaimReconciler.Facts reclaim,
      UpkeepReconciler.Needs upkeep,
      @Nullable VolumeObject available) {
    static VolumeState of(JsonNode json, String installationId) {
      VolumeObject volume = new VolumeObject(json);

      return new VolumeState(
          volume.name(),
          volume.className().intern(),
          volume.driver().orElse("").intern(),
          volume.handle(),
          Meta.annotation(json, NodeAffinity.NODE_ANNOTATION).intern(),
          volume.claimKey(),
          Meta.annotation(json, WellKnownNames.INTENT),
          volume.wasMadeForItsClaim(),
          Meta.annotation(json, Volume.GROUP_ID_ANNOTATION),
          volume.annotation(WellKnownNames.SWAPPING).isPresent(),
          volume.annotation(ResizeReconciler.PRE_RESIZE).isPresent(),
          RoomTriggers.Footprint.of(volume),
          ReclaimReconciler.Facts.of(volume, installationId),
          UpkeepReconciler.Needs.of(volume),
          volume.is(Phase.AVAILABLE) ? new VolumeObject(essentials(json)) : null);
    }

    /**
     * Describes the volume if no Davit controller made it. The intent annotation alone does not
     * tell, because a hand-made copy of a provisioned volume has it too.
     */
    Optional<HandWrittenVolume> ifHandWritten(boolean forTheClaim) {
      return intentUid.isEmpty() || !madeForItsClaim
          ? Optional.of(
              new HandWrittenVolume(
                  name, Optional.of(driver).filter(csi -> !csi.isEmpty()), handle, forTheClaim))
          : Optional.empty();
    }

    private List<String> indexKeys() {
      Stream<String> offer =
          available == null ? Stream.empty() : Stream.of(claimKey.isEmpty() ? className : claimKey);
      return Stream.concat(offer, handle.isEmpty() ? Stream.empty() : Stream.of(handle)).toList();
    }

    /**
     * Returns the key of the work queue for this volume: its class, as a class has one back end.
     */
    String backEnd() {
      return WorkQueue.onNode(className.isEmpty() ? "driver/" + driver : className, node);
    }
  }

  /** A VolumeAttachment, and whether an attacher has work to do on it. */
  record AttachmentState(
      String name,
      String uid,
      String driver,
      String volume,
      String nodeName,
      boolean deleting,
      boolean unsettled) {
    static AttachmentState of(ObjectNode json) {
      AttachmentObject attachment = new AttachmentObject(json);
      return new AttachmentState(
          attachment.name(),
          attachment.uid(),
          attachment.driver().intern(),
          attachment.volumeName(),
          attachment.nodeName().intern(),
          attachment.isBeingDeleted(),
          attachment.needsWork());
    }
  }

  /** The claims that a pod holds, and those of them that it can write to. */
  record PodState(List<String> claimKeys, List<String> writableClaimKeys) {
    static PodState of(ObjectNode json) {
      PodObject pod = new PodObject(json);
      return new PodState(pod.claimKeys(), pod.writableClaimKeys());
    }
  }

  ClusterState(ClusterApi api, String installationId) {
    claims = new SummaryInformer<>(api, ApiResource.CLAIM, ClaimState::of, ClaimState::indexKeys);
    volumes =
        new SummaryInformer<>(
            api,
            ApiResource.VOLUME,
            json -> VolumeState.of(json, installationId),
            VolumeState::indexKeys);
    classes =
        new SummaryInformer<>(
            api, ApiResource.CLASS, json -> new ClassObject(essentials(json)), any -> List.of());
    attachments =
        new SummaryInformer<>(
            api, ApiResource.ATTACHMENT, AttachmentState::of, one -> List.of(one.volume()));
    drivers = new SummaryInformer<>(api, ApiResource.CSI_DRIVER, Meta::name, any -> List.of());
    pods = new SummaryInformer<>(api, ApiResource.POD, PodState::of, PodState::claimKeys);
    snapshots = new SnapshotWatches(api);
    nodes = new NodeWatches(api);
  }

  /** Fails if RBAC denies a watch. The informer would retry for ever, frozen at its first list. */
  static void requireWatches(ClusterApi api, boolean withDrivers) {
    for (ApiResource kind :
        List.of(
            ApiResource.CLAIM,
            ApiResource.VOLUME,
            ApiResource.CLASS,
            ApiResource.ATTACHMENT,
            ApiResource.CSI_DRIVER)) {
      if ((withDrivers || kind != ApiResource.CSI_DRIVER) && !api.allows("watch", kind, "", "")) {
        throw ErrorKind.DENIED.error(
            "the controller's role lacks the right to watch %s", kind.plural());
      }
    }
  }

  CompletableFuture<Void> start(boolean withDrivers) {
    return CompletableFuture.allOf(
        claims.start(),
        volumes.start(),
        classes.start(),
        attachments.start(),
        withDrivers ? drivers.start() : CompletableFuture.completedFuture(null));
  }

  /** Returns the Available volumes that are reserved for a claim, or are free and of its class. */
  Stream<VolumeObject> availableFor(ClaimObject claim) {
    return Stream.of(claim.className(), Meta.key(claim.json()))
        .flatMap(volumes::indexed)
        .flatMap(volume -> Stream.ofNullable(volume.available()));
  }

  /** Returns the CSI volumes with this handle, of any driver. */
  Stream<VolumeState> withHandle(String handle) {
    return volumes
        .indexed(handle)
        .filter(volume -> !handle.isEmpty() && volume.handle().equals(handle));
  }

  /** Returns the claim that still wants the volume of this name. */
  Optional<ClaimObject> claimWanting(String volumeName) {
    return claims
        .indexed(volumeName)
        .flatMap(claim -> Stream.ofNullable(claim.unbound()))
        .findAny();
  }

  /** Returns the claims of a class that still want a volume. */
  List<ClaimState> unboundOf(String className) {
    return claims.indexed(classKey(className)).toList();
  }

  private static String classKey(String className) {
    return "class " + className;
  }

  /** Returns the claims that wait to be a copy of a source. */
  Stream<ClaimObject> claimsCopying(SourceKind kind, String key) {
    return claims.indexed(kind.describe(key)).flatMap(claim -> Stream.ofNullable(claim.unbound()));
  }

  @Override
  public void close() {
    snapshots.close();
    nodes.close();
    Stream.of(claims, volumes, classes, attachments, drivers, pods).forEach(SummaryInformer::close);
  }

  /** Reads a size for comparing: 0 if it is absent, and the most there is if it is too large. */
  static long bytes(String quantity) {
    try {
      return quantity.isEmpty() ? 0 : Sizes.parse(quantity);
    } catch (StorageException e) {
      return Long.MAX_VALUE;
    }
  }

  /** Drops the fields that change with every write, or that are large and say nothing new. */
  private static JsonNode essentials(JsonNode json) {
    ObjectNode copy = json.deepCopy();
    ObjectNode metadata = copy.withObjectProperty("metadata");
    metadata.retain(
        "name",
        "namespace",
        "uid",
        "labels",
        "annotations",
        "creationTimestamp",
        "deletionTimestamp");
    metadata
        .withObjectProperty("annotations")
        .remove("kubectl.kubernetes.io/last-applied-configuration");
    return copy;
  }
}
