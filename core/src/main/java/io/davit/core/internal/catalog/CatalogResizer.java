package io.davit.core.internal.catalog;

import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Volumes;
import io.davit.core.claims.InputException;
import io.davit.core.internal.calls.ErrorPolicy;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.VolumeObject;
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
          long real =
              isNeeded(claim, sizeBytes)
                  ? grow(view, claim, volume, sizeBytes, notices)
                  : volume.capacityBytes();
          catalog.editClaim(
              ref,
              object -> {
                Statuses.setRequest(object, sizeBytes);
                Statuses.setCapacity(object, real);
                Statuses.clearGrowing(object);
              });
          return real;
        });
  }

  /** Returns whether the back end must be asked, for this size or about an unfinished try. */
  boolean isNeeded(ClaimObject claim, long sizeBytes) {
    return sizeBytes > binder.volumeOf(claim).capacityBytes()
        || Statuses.growingTo(claim).isPresent();
  }

  /** Refuses a size that a bound claim may not ask for. */
  void check(ClaimObject claim, long sizeBytes) {
    if (sizeBytes < claim.requestBytes()) {
      throw shrink(claim.requestBytes(), sizeBytes);
    }
    VolumeObject volume = binder.volumeOf(claim);
    if (sizeBytes > volume.capacityBytes()) {
      volumes.requireGrowable(volume);
      if (catalog
          .storageClass(claim.className())
          .filter(owner -> !owner.allowsExpansion())
          .isPresent()) {
        throw ErrorKind.UNSUPPORTED.error(
            "class %s does not allow growth; apply it with allowVolumeExpansion: true",
            claim.className());
      }
    }
  }

  static StorageException shrink(long from, long to) {
    return ErrorKind.INVALID.error(
        "a volume cannot shrink from %s to %s", Sizes.format(from), Sizes.format(to));
  }

  private long grow(
      Volumes view,
      ClaimObject claim,
      VolumeObject stored,
      long sizeBytes,
      Consumer<String> notices) {
    catalog.editClaim(claim.ref(), object -> Statuses.setGrowing(object, sizeBytes));
    Expansion grown;
    try {
      grown = volumes.expand(view, stored.name(), sizeBytes);
    } catch (StorageException failure) {
      boolean refused =
          !ErrorPolicy.mayStillHappen(failure.kind()) && failure.kind() != ErrorKind.FAILED;
      if (refused && Statuses.growingTo(claim).isEmpty()) {
        catalog.editClaim(claim.ref(), Statuses::clearGrowing);
      }
      throw failure;
    }
    if (grown.nodeStepNeeded()) {
      Volume volume = volumes.read(stored);
      try {
        view.node().expand(volume.driver(), volume.handle());
      } catch (StorageException failure) {
        if (failure.kind() != ErrorKind.NOT_FOUND) {
          throw failure.in("the volume has grown, but not yet what is mounted here");
        }
        notices.accept("it is not mounted here; the new space is usable from its next mount");
      }
    }
    return grown.sizeBytes();
  }
}
