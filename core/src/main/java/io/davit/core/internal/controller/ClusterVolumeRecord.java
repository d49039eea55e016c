package io.davit.core.internal.controller;

import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.lifecycle.VolumeRecord;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What the cluster knows about a volume that is to go. */
record ClusterVolumeRecord(ReconcileContext context, VolumeObject object) implements VolumeRecord {
  @Override
  public String name() {
    return object.name();
  }

  @Override
  public Volume volume() {
    return PersistentVolumes.readCsi(object.json());
  }

  @Override
  public boolean isOwned() {
    return WellKnownNames.isOwned(object.json(), context.runtime().installationId());
  }

  /** The phase can lag behind an edit of {@code claimRef}, so the claim itself is asked. */
  @Override
  public Optional<ObjectRef> claim() {
    return object
        .claim()
        .flatMap(ref -> context.claim(ref.toString()))
        .filter(claim -> claim.uid().equals(object.claimUid()))
        .filter(this::isNeededBy)
        .map(ClaimObject::ref);
  }

  /**
   * The informer is enough here: events arrive in order, so it already has every volume with this
   * handle that was created before this volume was released.
   */
  @Override
  public List<String> twins() {
    return context
        .volumesWith(object.driver().orElse(""), object.handle())
        .filter(other -> !other.name().equals(name()))
        .map(ClusterState.VolumeState::name)
        .sorted()
        .toList();
  }

  @Override
  public List<String> copies() {
    return context.unfinishedCopiesOf(object.handle());
  }

  @Override
  public List<String> attachedNodes() {
    return context
        .state()
        .attachments
        .indexed(name())
        .map(ClusterState.AttachmentState::nodeName)
        .toList();
  }

  /** Kubernetes releases a volume only when no pod uses its claim. */
  @Override
  public List<Path> mounts() {
    return List.of();
  }

  private boolean isNeededBy(ClaimObject claim) {
    // A new volume that is deleted before it was bound must go, for its claim to get another.
    boolean neverToBeBound = object.isBeingDeleted() && name().equals(claim.provisionedName());
    return claim.volumeName().map(name()::equals).orElse(!neverToBeBound);
  }
}
