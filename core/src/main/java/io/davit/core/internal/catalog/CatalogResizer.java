package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.Volumes;
import io.davit.core.claims.InputException;
import io.davit.core.internal.lifecycle.FailureRules;
import io.davit.core.internal.lifecycle.GrowthRules;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClaimRefusals;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.internal.volumes.NodeGrowth;
import java.util.Optional;
import java.util.function.Consumer;

/** Grows a claim: its volume on the back end, then a file system that is mounted here. */
public final class CatalogResizer {
  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final ClaimBinder binder;

  public CatalogResizer(CatalogVolumes volumes) {
    this.volumes = volumes;
    catalog = volumes.catalog();
    binder = new ClaimBinder(volumes);
  }

  /** Returns the volume's real size afterwards, which may be more than was asked for. */
  public long expand(Volumes view, ObjectRef ref, long sizeBytes, Consumer<String> notices) {
    return volumes.locked(
        Key.claim(ref),
        () -> {
          ClaimObject claim = binder.bound(ref);
          try {
            check(claim, sizeBytes);
          } catch (StorageException refusal) {
            throw new InputException(refusal.in(Key.claim(ref).toString()));
          }
          VolumeObject volume = binder.volumeOf(claim);
          Expansion grown =
              isNeeded(claim, volume, sizeBytes)
                  ? grow(view, claim, sizeBytes)
                  : Expansion.complete(volume.capacityBytes());
          if (grown.nodeStepNeeded()) {
            NodeGrowth.growIfMounted(view, volumes.read(volume), notices);
          }
          finish(ref, sizeBytes, grown);
          return grown.sizeBytes();
        });
  }

  /** Grows a volume for a CSI client, which takes the step on the node itself. */
  Expansion expandByName(Volumes view, String name, long sizeBytes) {
    Optional<ObjectRef> ref =
        catalog.volume(name).filter(volume -> volume.is(Phase.BOUND)).flatMap(VolumeObject::claim);
    if (ref.isEmpty()) {
      return growVolume(view, name, sizeBytes);
    }
    return volumes.locked(
        Key.claim(ref.get()),
        () -> {
          ClaimObject claim = binder.bound(ref.get());
          if (!claim.volumeName().equals(Optional.of(name))) {
            throw ErrorKind.BUSY.error("%s has been replaced; try again", Key.claim(claim.ref()));
          }
          long request = Math.max(sizeBytes, claim.requestBytes());
          check(claim, request);
          Expansion grown = grow(view, claim, request);
          finish(claim.ref(), request, grown);
          return grown;
        });
  }

  /** Returns whether the back end must be asked, for this size or about an unfinished try. */
  static boolean isNeeded(ClaimObject claim, VolumeObject volume, long sizeBytes) {
    return sizeBytes > volume.capacityBytes() || Statuses.growingTo(claim).isPresent();
  }

  /** Refuses a size that a bound claim may not ask for. */
  void check(ClaimObject claim, long sizeBytes) {
    if (sizeBytes < claim.requestBytes()) {
      throw ClaimRefusals.shrink(claim.requestBytes(), sizeBytes);
    }
    if (sizeBytes > claim.requestBytes()) {
      catalog.moves.refuseBeforeSwap(claim);
    }
    VolumeObject volume = binder.volumeOf(claim);
    if (sizeBytes > volume.capacityBytes()) {
      String className = MoveMark.classOf(catalog, claim);
      requireGrowable(volume);
      if (catalog.storageClass(className).filter(owner -> !owner.allowsExpansion()).isPresent()) {
        throw ErrorKind.UNSUPPORTED.error(
            "class %s does not allow growth; apply it with allowVolumeExpansion: true", className);
      }
    }
  }

  private void requireGrowable(VolumeObject volume) {
    boolean classAllows =
        catalog.storageClass(volume.className()).filter(ClassObject::allowsExpansion).isPresent();
    boolean handWritten = volume.provisionedBy().isEmpty() && volume.driver().isPresent();
    if (!GrowthRules.mayGrow(catalog.owns(volume.name()), handWritten, classAllows)) {
      throw ErrorKind.UNSUPPORTED.error(
          "volume %s was not provisioned here, so it cannot be grown here; grow it where it was made, then apply it with its new capacity",
          volume.name());
    }
    if (volume.isBeingDeleted()) {
      throw ErrorKind.NOT_FOUND.error("volume %s is being deleted", volume.name());
    }
  }

  private Expansion grow(Volumes view, ClaimObject claim, long sizeBytes) {
    catalog.editClaim(claim.ref(), object -> Statuses.setGrowing(object, sizeBytes));
    try {
      return growVolume(view, claim.volumeName().orElseThrow(), sizeBytes);
    } catch (StorageException failure) {
      if (!FailureRules.mayStillHappen(failure.kind())) {
        // An earlier growth that is unfinished stays so, at its own size.
        catalog.editClaim(
            claim.ref(),
            object ->
                Statuses.growingTo(claim)
                    .ifPresentOrElse(
                        earlier -> Statuses.setGrowing(object, earlier),
                        () -> Statuses.clearGrowing(object)));
      }
      throw failure;
    }
  }

  private Expansion growVolume(Volumes view, String name, long sizeBytes) {
    return volumes.locked(
        Key.volume(name),
        () -> {
          VolumeObject stored =
              catalog.volume(name).orElseThrow(() -> CatalogVolumes.missing(Key.volume(name)));
          requireGrowable(stored);
          Expansion grown =
              view.expand(volumes.read(stored), Math.max(sizeBytes, stored.capacityBytes()));
          catalog.editVolume(name, volume -> Statuses.setVolumeCapacity(volume, grown.sizeBytes()));
          return grown;
        });
  }

  private void finish(ObjectRef ref, long requestBytes, Expansion grown) {
    catalog.editClaim(
        ref,
        object -> {
          Statuses.setRequest(object, requestBytes);
          Statuses.setCapacity(object, grown.sizeBytes());
          Statuses.clearGrowing(object);
        });
  }
}
