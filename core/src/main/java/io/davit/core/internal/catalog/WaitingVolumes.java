package io.davit.core.internal.catalog;

import io.davit.api.StorageException;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** Volumes that are to go, but that their back end keeps for as long as they have snapshots. */
record WaitingVolumes(CatalogVolumes volumes) {
  /** Puts off a delete that the back end has refused, and says so; empty if it has no snapshots. */
  Optional<String> putOff(String name, StorageException refusal) {
    Catalog catalog = volumes.catalog();
    return catalog.transaction(
        () -> {
          List<String> snapshots = snapshotsOf(name);
          if (snapshots.isEmpty()) {
            return Optional.empty();
          }
          catalog.editVolume(name, volume -> Statuses.setWaiting(volume, refusal.getMessage()));
          return Optional.of(
              "%s waits, and will be deleted with the last of its snapshots (%s): %s"
                  .formatted(Key.volume(name), String.join(", ", snapshots), refusal.getMessage()));
        });
  }

  boolean stillWaits(VolumeObject volume) {
    return Statuses.waitsForSnapshots(volume) && !snapshotsOf(volume.name()).isEmpty();
  }

  /** Deletes each one that has no snapshots left, under its lock. */
  void deleteFreed(Consumer<String> delete, Consumer<String> notices) {
    for (VolumeObject volume : volumes.catalog().waitingVolumes()) {
      String name = volume.name();
      if (!stillWaits(volume)) {
        volumes.whileLocked(
            Key.volume(name),
            () -> {
              // Another command may have deleted it meanwhile, and a new volume taken its name.
              if (volumes.catalog().volume(name).filter(Statuses::waitsForSnapshots).isPresent()) {
                tryOnce(name, delete, notices);
              }
            });
      }
    }
  }

  private void tryOnce(String name, Consumer<String> delete, Consumer<String> notices) {
    try {
      delete.accept(name);
    } catch (StorageException failure) {
      // It waits no longer, so that a dead server delays one command and not all.
      volumes
          .catalog()
          .editVolume(
              name,
              object ->
                  Statuses.setPhase(object, Phase.FAILED).put("message", failure.getMessage()));
      notices.accept(
          "%1$s has no snapshots left, but is not deleted yet (%2$s); later, run: davit delete %1$s"
              .formatted(Key.volume(name), failure.getMessage()));
    }
  }

  private List<String> snapshotsOf(String name) {
    return volumes.catalog().snapshots().ofVolume(name).stream()
        .map(row -> row.ref().toString())
        .toList();
  }
}
