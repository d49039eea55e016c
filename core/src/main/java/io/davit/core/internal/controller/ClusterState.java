package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the leader keeps in memory of the cluster: a few hundred bytes for each object. */
final class ClusterState implements AutoCloseable {
  /** Indexed by the name of the volume that an unbound claim would get. */
  final SummaryInformer<ClaimState> claims;

  /** Those that are Available are indexed by their claim's key, or else by their class's name. */
  final SummaryInformer<VolumeState> volumes;

  final SummaryInformer<ClassObject> classes;

  /** Indexed by volume. */
  final SummaryInformer<AttachmentState> attachments;

  /** The names of the CSIDriver objects; started only for a take-over. */
  final SummaryInformer<String> drivers;

  /** The keys of the claims that each pod holds, and indexed by them; started at first need. */
  final SummaryInformer<List<String>> pods;

  /**
   * A claim.
   *
   * @param unbound all that provisioning needs, while it wants a volume
   * @param capacityBytes 0 until it is bound
   */
  record ClaimState(
      String key,
      String uid,
      String className,
      String volumeName,
      @Nullable ClaimObject unbound,
      long requestBytes,
      long capacityBytes,
      String resizer) {
    static ClaimState of(JsonNode json) {
      ClaimObject claim = new ClaimObject(json);
      boolean wants = claim.volumeName().isEmpty() && !claim.isBeingDeleted();
      return new ClaimState(
          Meta.key(json),
          claim.uid(),
          claim.className().intern(),
          claim.volumeName().orElse(""),
          wants ? new ClaimObject(essentials(json)) : null,
          bytes(json.at("/spec/resources/requests/storage")),
          claim.phase().equals("Bound") ? bytes(json.at("/status/capacity/storage")) : 0,
          Meta.annotation(json, "volume.kubernetes.io/storage-resizer").intern());
    }

    boolean wantsGrowth() {
      return capacityBytes > 0 && requestBytes > capacityBytes;
    }
  }

  /**
   * A volume.
   *
   * @param driver empty unless it is a CSI volume
   * @param claimKey empty if it refers to no claim
   * @param intentUid the intent that it fulfils, if a controller made it
   * @param groupId the text of its annotation
   * @param available the object, while a claim could take it
   */
  record VolumeState(
      String name,
      String className,
      String driver,
      String claimKey,
      String intentUid,
      String groupId,
      boolean swapping,
      boolean growingOnNode,
      ReclaimReconciler.Facts reclaim,
      @Nullable VolumeObject available) {
    static VolumeState of(JsonNode json, String installationId) {
      VolumeObject volume = new VolumeObject(json);
      JsonNode claim = json.at("/spec/claimRef");
      return new VolumeState(
          volume.name(),
          volume.className().intern(),
          json.at("/spec/csi/driver").asText("").intern(),
          Meta.key(claim.path("namespace").asText(""), claim.path("name").asText("")),
          Meta.annotation(json, WellKnownNames.INTENT),
          Meta.annotation(json, Volume.GROUP_ID_ANNOTATION),
          volume.annotation(WellKnownNames.SWAPPING).isPresent(),
          volume.annotation(ResizeReconciler.PRE_RESIZE).isPresent(),
          ReclaimReconciler.Facts.of(volume, installationId),
          volume.phase().equals("Available") ? new VolumeObject(essentials(json)) : null);
    }

    /** Returns its back end's back end. A class points at one back end, so it stands for it. */
    String backEnd() {
      return className.isEmpty() ? "driver/" + driver : className;
    }
  }

  /** A VolumeAttachment, and whether an attacher has work to do on it. */
  record AttachmentState(
      String name, String uid, String driver, String volume, boolean deleting, boolean unsettled) {
    static AttachmentState of(JsonNode json) {
      boolean deleting = Meta.isDeleting(json);
      return new AttachmentState(
          Meta.name(json),
          Meta.uid(json),
          json.at("/spec/attacher").asText("").intern(),
          json.at("/spec/source/persistentVolumeName").asText(""),
          deleting,
          deleting
              ? Meta.finalizers(json).contains(WellKnownNames.ATTACH_FINALIZER)
              : !json.at("/status/attached").asBoolean());
    }
  }

  ClusterState(ClusterApi api, String installationId) {
    claims =
        new SummaryInformer<>(
            api,
            ApiResource.CLAIM,
            ClaimState::of,
            claim ->
                claim.unbound() == null ? List.of() : List.of(claim.unbound().provisionedName()));
    volumes =
        new SummaryInformer<>(
            api,
            ApiResource.VOLUME,
            json -> VolumeState.of(json, installationId),
            volume ->
                volume.available() == null
                    ? List.of()
                    : List.of(
                        volume.claimKey().isEmpty() ? volume.className() : volume.claimKey()));
    classes =
        new SummaryInformer<>(
            api, ApiResource.CLASS, json -> new ClassObject(essentials(json)), any -> List.of());
    attachments =
        new SummaryInformer<>(
            api, ApiResource.ATTACHMENT, AttachmentState::of, one -> List.of(one.volume()));
    drivers = new SummaryInformer<>(api, ApiResource.CSI_DRIVER, Meta::name, any -> List.of());
    pods = new SummaryInformer<>(api, ApiResource.POD, ClusterState::claimsOf, keys -> keys);
  }

  /**
   * A refused watch is tried again for ever, and would leave an informer frozen at its first list.
   */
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

  /** Returns the claim that still wants the volume of this name. */
  Optional<ClaimObject> claimWanting(String volumeName) {
    return claims
        .indexed(volumeName)
        .flatMap(claim -> Stream.ofNullable(claim.unbound()))
        .findAny();
  }

  @Override
  public void close() {
    Stream.of(claims, volumes, classes, attachments, drivers, pods).forEach(SummaryInformer::close);
  }

  /** Reads a size for comparing: 0 if it is absent, and the most there is if it is too large. */
  static long bytes(JsonNode quantity) {
    try {
      return Sizes.parse(quantity.asText("0").isEmpty() ? "0" : quantity.asText("0"));
    } catch (StorageException e) {
      return Long.MAX_VALUE;
    }
  }

  private static List<String> claimsOf(JsonNode pod) {
    if (Set.of("Succeeded", "Failed").contains(pod.at("/status/phase").asText())) {
      return List.of();
    }
    return pod.at("/spec/volumes")
        .valueStream()
        .map(
            volume ->
                volume.has("ephemeral")
                    ? Meta.name(pod) + "-" + volume.path("name").asText()
                    : volume.at("/persistentVolumeClaim/claimName").asText())
        .filter(name -> !name.isEmpty())
        .map(name -> Meta.key(Meta.namespace(pod), name))
        .toList();
  }

  /** Drops the fields that change with every write, or that are large and say nothing new. */
  private static JsonNode essentials(JsonNode json) {
    ObjectNode copy = json.deepCopy();
    ObjectNode metadata = copy.withObjectProperty("metadata");
    metadata.retain("name", "namespace", "uid", "labels", "annotations", "deletionTimestamp");
    metadata
        .withObjectProperty("annotations")
        .remove("kubectl.kubernetes.io/last-applied-configuration");
    return copy;
  }
}
