package io.davit.core.internal.clusterclaims;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.claims.InputException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.KubeObject;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeMatcher;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;

/** Reads the objects that a command names, and refuses those that will not do. */
record ClaimLookup(ClusterApi api) {
  Optional<ClaimObject> findClaim(ObjectRef ref) {
    return api.find(ApiResource.CLAIM, ref.namespace(), ref.name()).map(ClaimObject::new);
  }

  ClaimObject claim(ObjectRef ref) {
    return present(Key.claim(ref), findClaim(ref));
  }

  Optional<VolumeObject> findVolume(ClaimObject claim) {
    return claim
        .volumeName()
        .filter(unused -> claim.is(Phase.BOUND))
        .flatMap(name -> api.find(ApiResource.VOLUME, "", name))
        .map(VolumeObject::new)
        .filter(volume -> volume.claimUid().equals(claim.uid()));
  }

  VolumeObject volume(ClaimObject claim) {
    return findVolume(claim)
        .orElseThrow(
            () ->
                new InputException(
                    ErrorKind.UNAVAILABLE,
                    "claim %s has no volume now; see: davit explain %<s --cluster"
                        .formatted(claim.ref())));
  }

  List<ClassObject> classes() {
    return api.list(ApiResource.CLASS, "").stream().map(ClassObject::new).toList();
  }

  Optional<ClassObject> findClass(String name) {
    return classes().stream().filter(each -> each.name().equals(name)).findFirst();
  }

  /** Returns whether a claim gets its volume only once a pod uses it. */
  boolean waitsForPod(ClaimObject claim) {
    return claim.wantsVolume()
        && claim.selectedNode().isEmpty()
        && findClass(claim.className()).filter(ClassObject::waitsForConsumer).isPresent();
  }

  /** Without the definitions, every snapshot would merely seem to be absent. */
  void requireSnapshotKinds() {
    if (!api.has(ApiResource.SNAPSHOT)) {
      throw new InputException(
          ErrorKind.UNSUPPORTED,
          "the cluster has no snapshots: install the CRDs of %s and the snapshot-controller, from kubernetes-csi/external-snapshotter"
              .formatted(ApiResource.SNAPSHOT.apiVersion()));
    }
  }

  Optional<SnapshotObject> findSnapshot(ObjectRef ref) {
    return api.find(ApiResource.SNAPSHOT, ref.namespace(), ref.name()).map(SnapshotObject::new);
  }

  SnapshotObject readySnapshot(ObjectRef ref) {
    requireSnapshotKinds();
    SnapshotObject snapshot = present(Key.snapshot(ref), findSnapshot(ref));
    if (!snapshot.isReady()) {
      throw new InputException(
          ErrorKind.BUSY,
          Key.snapshot(ref)
              + " is not ready"
              + snapshot.lastFailure().map(why -> ": " + why).orElse(""));
    }
    return snapshot;
  }

  Optional<SnapshotContentObject> findContent(SnapshotObject snapshot) {
    return snapshot
        .contentName()
        .flatMap(name -> api.find(ApiResource.SNAPSHOT_CONTENT, "", name))
        .map(SnapshotContentObject::new)
        .filter(content -> content.snapshotKey().equals(snapshot.ref().toString()));
  }

  SnapshotContentObject content(SnapshotObject snapshot) {
    return findContent(snapshot)
        .orElseThrow(
            () ->
                new InputException(
                    ErrorKind.NOT_FOUND,
                    Key.snapshot(snapshot.ref()) + " has lost its VolumeSnapshotContent"));
  }

  /** Reads an object again, and fails if it is going or has gone. */
  ObjectNode again(ApiResource kind, KubeObject object) {
    return api.find(kind, Meta.namespace(object.json()), object.name())
        .filter(found -> Meta.uid(found).equals(object.uid()) && !Meta.isDeleting(found))
        .orElseThrow(
            () ->
                ErrorKind.NOT_FOUND.error(
                    "someone has deleted %s %s", kind, Meta.key(object.json())));
  }

  /** Refuses a claim with a source, before it is made, if it would get an existing volume. */
  void requireNoVolumeFor(ClaimObject claim, Key source) {
    for (ObjectNode object : api.list(ApiResource.VOLUME, "")) {
      if (VolumeMatcher.wouldBind(claim, new VolumeObject(object))) {
        throw new InputException(
            ErrorKind.UNSUPPORTED,
            "Kubernetes would give the existing volume %s in place of a copy of %s: reserve it for another claim, or delete it"
                .formatted(Meta.name(object), source));
      }
    }
  }

  /**
   * Fails if a claim with a source has got a volume that is no copy.
   *
   * @param driver the source's; empty if that is not known
   */
  void requireCopy(ClaimObject claim, VolumeObject volume, Optional<String> driver) {
    if (!volume.wasProvisionedSince(claim.createdAt().orElseThrow())) {
      throw noCopy(claim, volume);
    }
    // Another provisioner may ignore a claim's source, and give an empty volume.
    if (driver.isPresent() && !volume.driver().equals(driver)) {
      throw ErrorKind.UNSUPPORTED.error(
          "class %s gave claim %s the volume %s, which is not of its source's driver, %s",
          claim.className(), claim.ref(), volume.name(), driver.get());
    }
  }

  static StorageException noCopy(ClaimObject claim, VolumeObject volume) {
    return ErrorKind.UNSUPPORTED.error(
        "Kubernetes has given claim %s the existing volume %s, which is no copy",
        claim.ref(), volume.name());
  }

  private static <T extends KubeObject> T present(Key key, Optional<T> found) {
    if (found.isEmpty() || found.get().isBeingDeleted()) {
      throw new InputException(
          ErrorKind.NOT_FOUND,
          found.isEmpty() ? "the cluster has no " + key : key + " is being deleted");
    }
    return found.get();
  }
}
