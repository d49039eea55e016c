package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.lifecycle.CleanUp;
import io.davit.core.internal.lifecycle.DeleteGuard;
import io.davit.core.internal.lifecycle.FailureRules;
import io.davit.core.internal.lifecycle.HandedOutNames;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Deletes objects. Data goes only for an owned volume whose reclaim policy is Delete. */
public final class CatalogReclaimer {
  private static final String RETAINED = " released; its data is kept (reclaim policy Retain)";

  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final ClaimsListener listener;
  private final Volumes view;
  private final CatalogProvisioner provisioner;
  private final SnapshotReclaimer snapshots;
  private final WaitingVolumes waiting;

  public CatalogReclaimer(CatalogVolumes volumes, ClaimsListener listener) {
    this(volumes, volumes.runtime().withNotices(listener::notice), listener);
  }

  CatalogReclaimer(CatalogVolumes volumes, Volumes view, ClaimsListener listener) {
    this.volumes = volumes;
    this.view = view;
    this.listener = listener;
    catalog = volumes.catalog();
    provisioner = new CatalogProvisioner(volumes, view);
    waiting = new WaitingVolumes(volumes);
    snapshots = new SnapshotReclaimer(volumes, view, listener);
  }

  /** Deletes an object, and finishes an earlier delete of it. Succeeds if it is gone. */
  public void delete(Key key) {
    new Transfers(volumes, listener::notice).clearLeftovers();
    boolean found =
        switch (key.kind()) {
          case CLAIM ->
              new CatalogMoves(volumes).deleteWithClaim(key.ref(), listener)
                  || volumes.locked(key, () -> deleteClaim(key.ref()));
          case VOLUME -> volumes.locked(key, () -> deleteVolume(key.name(), false));
          case SNAPSHOT -> snapshots.delete(key.ref());
          case CLASS, SECRET, ENDPOINTS, SNAPSHOT_CLASS -> remove(key);
        };
    if (!found) {
      listener.notice("there is no " + key + ", so there is nothing to delete");
    } else if (key.kind() == Kind.SECRET && catalog.snapshots().needs(key.ref())) {
      listener.notice("a snapshot names " + key + ", and may need it to be restored or deleted");
    }
    if (key.kind() == Kind.SNAPSHOT) {
      afterSnapshotDelete();
    } else {
      takeSecondLooks();
    }
  }

  /** Repeats the abandons that were in doubt, of volumes and of snapshots. */
  void takeSecondLooks() {
    provisioner.takeSecondLooks(listener::notice);
    snapshots.takeSecondLooks();
  }

  /** Deletes each volume that has waited for snapshots, and has none left. */
  void afterSnapshotDelete() {
    takeSecondLooks();
    waiting.deleteFreed(name -> deleteVolume(name, false), listener::notice);
  }

  /** Deletes a volume for a CSI client, which knows of no reclaim policy. */
  void deleteByName(String name) {
    volumes.whileLocked(
        Key.volume(name),
        () -> {
          catalog.moves.refuseIfKept(name);
          provisioner.abandon(name).ifPresent(CleanUp::orThrow);
          catalog
              .volume(name)
              .map(volume -> new CatalogVolumeRecord(volumes, volume, true).prepared())
              .ifPresent(this::deleteOrForget);
        });
    provisioner.takeSecondLooks(listener::notice);
  }

  /** Drops the record of a volume or an unfinished one, and leaves its back end alone. */
  public void forget(String volumeName) {
    if (!volumes.locked(Key.volume(volumeName), () -> deleteVolume(volumeName, true))) {
      listener.notice("there is no " + Key.volume(volumeName) + ", so there is nothing to forget");
    }
  }

  /** Applies its reclaim policy to the volume that a move has left over, under its lock. */
  void giveUp(String name, String claimUid) {
    Optional<VolumeObject> volume = catalog.volume(name);
    if (volume.filter(each -> !each.claimUid().equals(claimUid)).isPresent()) {
      // It has been given to another claim since an earlier try.
      return;
    }
    if (volume.isPresent() && !volume.get().reclaimPolicy().equals(VolumeObject.DELETE)) {
      listener.changed(Key.volume(name) + RETAINED);
    } else {
      deleteVolume(name, false);
    }
  }

  /** Goes on with the deletion of a claim, if that has begun. */
  void resumeDelete(ObjectRef ref, String uid) {
    volumes.whileLocked(
        Key.claim(ref),
        () -> {
          if (catalog.claim(ref).stream()
              .allMatch(claim -> claim.uid().equals(uid) && claim.isBeingDeleted())) {
            deleteClaim(ref);
          }
        });
  }

  private boolean remove(Key key) {
    boolean found = catalog.find(key).isPresent();
    if (found) {
      catalog.remove(key);
      listener.changed(key + " deleted");
    }
    return found;
  }

  private boolean deleteClaim(ObjectRef ref) {
    Optional<ClaimObject> before = catalog.claim(ref);
    before.flatMap(this::boundVolume).map(this::recordOf).ifPresent(DeleteGuard::checkUnused);
    // Once it is marked, no other process binds it or begins a volume for it.
    catalog.editClaim(ref, claim -> Statuses.setDeleting(claim, true));
    Optional<ClaimObject> claim = catalog.claim(ref);
    claim.ifPresent(
        marked -> reclaim(marked, before.filter(ClaimObject::isBeingDeleted).isPresent()));
    return deleteLeftovers(ref, intent -> true) || claim.isPresent();
  }

  /**
   * Deletes a claim's former volumes whose deletion has begun, and abandons some of its intents.
   * Returns whether there were any.
   */
  boolean deleteLeftovers(ObjectRef ref, Predicate<CatalogIntent> unwanted) {
    List<String> leftovers =
        Stream.concat(
                catalog.intents.of(ref).stream()
                    .filter(request -> request.claimUid().isPresent())
                    .filter(request -> catalog.moves.keeping(request.name()).isEmpty())
                    .filter(request -> unwanted.test(new CatalogIntent(volumes, request)))
                    .map(VolumeSpec::name),
                catalog.volumesOf(ref).stream()
                    .filter(VolumeObject::isBeingDeleted)
                    .filter(volume -> !waiting.stillWaits(volume))
                    .map(VolumeObject::name))
            .toList();
    for (String name : leftovers) {
      try {
        volumes.locked(Key.volume(name), () -> deleteVolume(name, false));
      } catch (StorageException failure) {
        throw notDeletedYet(name, failure);
      }
    }
    return !leftovers.isEmpty();
  }

  private void reclaim(ClaimObject claim, boolean resumed) {
    Optional<VolumeObject> volume = boundVolume(claim);
    if (volume.isEmpty() || !volume.get().reclaimPolicy().equals(VolumeObject.DELETE)) {
      release(claim, volume, object -> Statuses.setPhase(object, Phase.RELEASED));
      volume.ifPresent(kept -> listener.changed(Key.volume(kept.name()) + RETAINED));
      return;
    }
    String outcome;
    try {
      outcome = volumes.locked(Key.volume(volume.get().name()), () -> reclaim(volume.get().name()));
    } catch (StorageException failure) {
      if (FailureRules.leavesDataWhole(failure.kind()) && !resumed) {
        catalog.editClaim(claim.ref(), object -> Statuses.setDeleting(object, false));
        throw failure;
      }
      release(
          claim,
          volume,
          object -> {
            Statuses.setDeleting(object, true);
            Statuses.setPhase(object, Phase.FAILED).put("message", failure.getMessage());
          });
      throw notDeletedYet(volume.get().name(), failure);
    }
    listener.changed(outcome);
    remove(Key.claim(claim.ref()));
  }

  private static StorageException notDeletedYet(String volume, StorageException failure) {
    return failure.in(Key.volume(volume) + " is not deleted yet, so run this again");
  }

  private void release(
      ClaimObject claim, Optional<VolumeObject> volume, Consumer<ObjectNode> mark) {
    catalog.atomically(
        () -> {
          volume.ifPresent(stored -> catalog.editVolume(stored.name(), mark));
          catalog.remove(Key.claim(claim.ref()));
        });
    listener.changed(Key.claim(claim.ref()) + " deleted");
  }

  private boolean deleteVolume(String name, boolean onlyForget) {
    catalog.moves.refuseIfKept(name);
    if (catalog.intents.find(name).isPresent()) {
      listener.changed(onlyForget ? forgetIntent(name) : abandon(name));
      return true;
    }
    Optional<VolumeObject> found = catalog.volume(name);
    if (found.isEmpty()) {
      return false;
    }
    VolumeObject volume = found.get();
    CatalogVolumeRecord record = recordOf(volume);
    if (onlyForget) {
      // The way out when a CSI client that has attached the volume is gone for good.
      DeleteGuard.checkUnclaimed(record);
      DeleteGuard.checkUnmounted(record);
      record
          .dropAttachments()
          .forEach(node -> listener.notice(Key.volume(name) + " may still be attached to " + node));
      listener.changed(forget(record, ""));
    } else if (record.isOwned()
        && !volume.isBeingDeleted()
        && !volume.reclaimPolicy().equals(VolumeObject.DELETE)) {
      listener.changed(forget(record, " (reclaim policy Retain)"));
    } else {
      listener.changed(deleteOrForget(record));
    }
    return true;
  }

  private String forgetIntent(String name) {
    Optional<CatalogIntent> intent = provisioner.find(name);
    intent.ifPresent(each -> catalog.rememberPlaceOf(each.request(), false));
    intent.ifPresent(CatalogIntent::end);
    return "unfinished " + Key.volume(name) + " forgotten; its back end may hold part of it";
  }

  private String abandon(String name) {
    return provisioner
        .abandon(name)
        .flatMap(cleanUp -> CatalogProvisioner.leftover(name, cleanUp.orThrow()))
        .orElse("unfinished " + Key.volume(name) + " removed");
  }

  /** Deletes the volume of a claim that is going. Another command may have just done so. */
  private String reclaim(String name) {
    return catalog
        .volume(name)
        .map(this::recordOf)
        .map(this::deleteOrForget)
        .orElse(Key.volume(name) + " deleted");
  }

  private String deleteOrForget(CatalogVolumeRecord record) {
    if (!record.isOwned()) {
      return forget(record, ", since it was not provisioned here");
    }
    try {
      DeleteGuard.delete(record, view);
    } catch (StorageException failure) {
      // A CSI client is told the refusal, and tries again by itself.
      if (record.anyClaimCounts()
          || failure instanceof DeleteGuard.Refusal
          || !FailureRules.leavesDataWhole(failure.kind())) {
        throw failure;
      }
      return waiting.putOff(record.name(), failure).orElseThrow(() -> failure);
    }
    catalog.remove(Key.volume(record.name()));
    return Key.volume(record.name()) + " deleted";
  }

  private String forget(CatalogVolumeRecord record, String why) {
    DeleteGuard.checkUnused(record);
    // One transaction, so that no claim binds it between the check and the change.
    catalog.atomically(
        () -> {
          DeleteGuard.checkUnclaimed(record);
          catalog
              .request(record.name())
              .ifPresent(request -> namesOf(record.stored()).keep(request));
          catalog.remove(Key.volume(record.name()));
        });
    return Key.volume(record.name()) + " forgotten; its data is kept" + why;
  }

  private HandedOutNames namesOf(VolumeObject owned) {
    return new HandedOutNames(volumes.runtime().home(), owned.provisionedBy().orElseThrow());
  }

  private CatalogVolumeRecord recordOf(VolumeObject volume) {
    return new CatalogVolumeRecord(volumes, volume, false).prepared();
  }

  private Optional<VolumeObject> boundVolume(ClaimObject claim) {
    return claim
        .volumeName()
        .flatMap(catalog::volume)
        .filter(volume -> volume.claimUid().equals(claim.uid()));
  }
}
