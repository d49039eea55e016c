package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.core.StagedVolume;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.VolumeObject;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Deletes objects. Data goes only for an owned volume whose reclaim policy is Delete. */
public final class CatalogReclaimer {
  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final ClaimsListener listener;
  private final Volumes view;

  public CatalogReclaimer(CatalogVolumes volumes, ClaimsListener listener) {
    this.volumes = volumes;
    this.listener = listener;
    catalog = volumes.catalog();
    view = volumes.runtime().withNotices(listener::notice);
  }

  /** Deletes an object, and finishes an earlier delete of it. Succeeds if it is gone. */
  public void delete(Key key) {
    boolean found =
        switch (key.kind()) {
          case CLAIM ->
              volumes.locked(key, () -> deleteClaim(ObjectRef.of(key.namespace(), key.name())));
          case VOLUME -> volumes.locked(key, () -> deleteVolume(key.name(), false));
          case CLASS, SECRET, ENDPOINTS -> remove(key);
        };
    if (!found) {
      listener.notice("there is no " + key + ", so there is nothing to delete");
    }
  }

  /** Drops the record of a volume or an unfinished one, and leaves its back end alone. */
  public void forget(String volumeName) {
    if (!volumes.locked(Key.volume(volumeName), () -> deleteVolume(volumeName, true))) {
      listener.notice("there is no " + Key.volume(volumeName) + ", so there is nothing to forget");
    }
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
    before.flatMap(this::boundVolume).ifPresent(this::requireUnmounted);
    // Once it is marked, no other process binds it or begins a volume for it.
    catalog.editClaim(ref, claim -> Statuses.setDeleting(claim, true));
    Optional<ClaimObject> claim = catalog.claim(ref);
    claim.ifPresent(
        marked -> reclaim(marked, before.filter(ClaimObject::isBeingDeleted).isPresent()));
    List<String> leftovers =
        Stream.concat(
                catalog.intents.of(ref).stream()
                    .filter(request -> request.claimUid().isPresent())
                    .map(VolumeSpec::name),
                catalog.volumesOf(ref).stream()
                    .filter(VolumeObject::isBeingDeleted)
                    .map(VolumeObject::name))
            .toList();
    leftovers.forEach(name -> delete(Key.volume(name)));
    return claim.isPresent() || !leftovers.isEmpty();
  }

  private void reclaim(ClaimObject claim, boolean resumed) {
    Optional<VolumeObject> volume = boundVolume(claim);
    if (volume.isEmpty() || !volume.get().reclaimPolicy().equals(VolumeObject.DELETE)) {
      release(claim, volume, object -> Statuses.setPhase(object, "Released"));
      volume.ifPresent(
          kept ->
              listener.changed(
                  Key.volume(kept.name()) + " released; its data is kept (reclaim policy Retain)"));
      return;
    }
    String outcome;
    try {
      outcome = volumes.locked(Key.volume(volume.get().name()), () -> destroy(volume.get().name()));
    } catch (StorageException failure) {
      if (failure.kind() == ErrorKind.IN_USE && !resumed) {
        catalog.editClaim(claim.ref(), object -> Statuses.setDeleting(object, false));
        throw failure;
      }
      release(
          claim,
          volume,
          object -> {
            Statuses.setDeleting(object, true);
            Statuses.setPhase(object, "Failed").put("message", failure.getMessage());
          });
      throw failure.in(Key.volume(volume.get().name()) + " is not deleted yet, so run this again");
    }
    listener.changed(outcome);
    remove(Key.claim(claim.ref()));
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
    Key key = Key.volume(name);
    if (catalog.intents.find(name).isPresent()) {
      if (onlyForget) {
        catalog.intents.drop(name);
      } else {
        volumes.abandon(view, name);
      }
      listener.changed(
          "unfinished "
              + key
              + (onlyForget ? " forgotten; its back end may hold part of it" : " removed"));
      return true;
    }
    Optional<VolumeObject> found = catalog.volume(name);
    if (found.isEmpty()) {
      return false;
    }
    VolumeObject volume = found.get();
    requireUnmounted(volume);
    boolean destroys =
        !onlyForget
            && catalog.owns(name)
            && (volume.isBeingDeleted() || volume.reclaimPolicy().equals(VolumeObject.DELETE));
    String why =
        onlyForget
            ? ""
            : catalog.owns(name)
                ? " (reclaim policy Retain)"
                : ", since it was not provisioned here";
    // One transaction, so that no claim binds it between the check and the change.
    catalog.atomically(
        () -> {
          catalog.volume(name).ifPresent(this::requireUnclaimed);
          if (destroys) {
            catalog.editVolume(name, object -> Statuses.setDeleting(object, true));
          } else {
            catalog.remove(key);
          }
        });
    try {
      listener.changed(destroys ? destroy(name) : key + " forgotten; its data is kept" + why);
    } catch (StorageException failure) {
      if (failure.kind() == ErrorKind.IN_USE && !volume.isBeingDeleted()) {
        catalog.editVolume(name, object -> Statuses.setDeleting(object, false));
      }
      throw failure;
    }
    return true;
  }

  private String destroy(String name) {
    boolean owned = catalog.owns(name);
    volumes.delete(view, name);
    return Key.volume(name)
        + (owned ? " deleted" : " forgotten; its data is kept, since it was not provisioned here");
  }

  private Optional<VolumeObject> boundVolume(ClaimObject claim) {
    return claim
        .volumeName()
        .flatMap(catalog::volume)
        .filter(volume -> volume.claimUid().equals(claim.uid()));
  }

  private void requireUnclaimed(VolumeObject volume) {
    if (volume.phase().equals("Bound") && volume.claim().isPresent()) {
      throw ErrorKind.IN_USE.error(
          "volume %s is bound to %s; delete the claim first",
          volume.name(), Key.claim(volume.claim().get()));
    }
  }

  private void requireUnmounted(VolumeObject volume) {
    for (StagedVolume staged : view.node().staged()) {
      if (!staged.volume().name().equals(volume.name())) {
        continue;
      }
      if (staged.targets().isEmpty() && staged.stagingPath().startsWith(volumes.runtime().home())) {
        // A mount was cut short, and left no target that the user could unmount.
        view.node()
            .unstage(staged.volume().driver(), staged.volume().handle(), staged.stagingPath());
      } else {
        Path where = staged.targets().isEmpty() ? staged.stagingPath() : staged.targets().get(0);
        throw ErrorKind.IN_USE.error(
            "volume %s is mounted at %s; unmount it first", volume.name(), where);
      }
    }
  }
}
