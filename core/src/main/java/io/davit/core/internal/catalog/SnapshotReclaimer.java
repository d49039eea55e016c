package io.davit.core.internal.catalog;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.core.Volumes;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.calls.Overrides;
import io.davit.core.internal.lifecycle.CleanUp;
import io.davit.core.internal.lifecycle.DeleteGuard;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.Kind;
import io.davit.core.internal.objects.SnapshotObject;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Deletes snapshots, and abandons unfinished ones. A snapshot that must outlive its VolumeSnapshot
 * moves to a new one that has its name on the back end, which frees the old name.
 */
final class SnapshotReclaimer {
  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final Volumes view;
  private final ClaimsListener listener;

  SnapshotReclaimer(CatalogVolumes volumes, Volumes view, ClaimsListener listener) {
    this.volumes = volumes;
    this.view = view;
    this.listener = listener;
    catalog = volumes.catalog();
  }

  /** Deletes a VolumeSnapshot, and returns whether there was one. */
  boolean delete(ObjectRef ref) {
    return withObject(
        ref,
        row -> {
          if (row.taken().isEmpty()) {
            return abandon(row);
          }
          return row.retain() ? retain(row) : deleteData(row);
        });
  }

  /** Drops the record of a snapshot without contacting its back end. */
  boolean forget(ObjectRef ref) {
    return withObject(
        ref,
        row -> {
          catalog.atomically(
              () -> {
                if (row.taken().isPresent()) {
                  DeleteGuard.checkUnused(CatalogSnapshotRecord.of(volumes, row));
                }
                row.request().ifPresent(request -> catalog.rememberPlaceOf(request, true));
                drop(row);
              });
          // Last, so that the copy can never go on without its hold.
          new CopyHolds(volumes.runtime().home()).release(CopyHolds.snapshotKey(row.key()));
          return Key.snapshot(ref) + " forgotten; its back end is left alone";
        });
  }

  /** Runs work under the lock on a name that a CSI client has given. */
  <T> T withCsiName(String plugin, String name, Supplier<T> work) {
    return volumes.locks().call("the catalog's " + plugin + " snapshot " + name, work);
  }

  /** Clears the way for a new try, if an earlier one was cut short while it was being abandoned. */
  void retireIfAbandoning(StoredSnapshot row) {
    volumes.whileLocked(
        Key.snapshot(row.ref()),
        () -> {
          CatalogSnapshotIntent intent = new CatalogSnapshotIntent(volumes, row);
          if (intent.isAbandoning()) {
            setLeftoverAside(row, intent.runner(view).abandon());
          }
        });
  }

  /** Frees the name of an intent whose abandoning has not ended. */
  void setLeftoverAside(StoredSnapshot row, CleanUp cleanUp) {
    if (cleanUp instanceof CleanUp.Removed || cleanUp instanceof CleanUp.Kept) {
      return;
    }
    Key aside =
        catalog.transaction(
            () -> {
              new CatalogSnapshotIntent(volumes, row).noteCleanUp(cleanUp);
              Key moved = move(row);
              catalog.editSnapshot(moved.ref(), object -> Statuses.setDeleting(object, true));
              return moved;
            });
    CatalogProvisioner.leftover(aside, cleanUp).ifPresent(listener::notice);
  }

  /** As {@link CatalogProvisioner#takeSecondLooks}. */
  void takeSecondLooks() {
    Volumes brief = view.withTimeout(RowIntent.SECOND_LOOK_LIMIT);
    for (StoredSnapshot row : catalog.snapshots().unfinished()) {
      CatalogSnapshotIntent intent = new CatalogSnapshotIntent(volumes, row);
      // Looked at before the lock, which a copy that is under way holds.
      if (intent.awaitsSecondLook()) {
        volumes.whileLocked(
            Key.snapshot(row.ref()),
            () -> {
              if (intent.takeTurnForSecondLook()) {
                setLeftoverAside(row, intent.runner(brief).abandon());
              }
            });
      }
    }
  }

  private boolean withObject(ObjectRef ref, Function<StoredSnapshot, String> work) {
    Key key = Key.snapshot(ref);
    return volumes.locked(
        key,
        () -> {
          if (catalog.find(key).isEmpty()) {
            return false;
          }
          String outcome = catalog.snapshots().find(ref).map(work).orElse(key + " deleted");
          if (catalog.snapshots().find(ref).isEmpty()) {
            catalog.remove(key);
          }
          listener.changed(outcome);
          return true;
        });
  }

  private String abandon(StoredSnapshot row) {
    catalog.editSnapshot(row.ref(), object -> Statuses.setDeleting(object, true));
    setLeftoverAside(row, new CatalogSnapshotIntent(volumes, row).runner(view).abandon().orThrow());
    return "unfinished " + Key.snapshot(row.ref()) + " removed";
  }

  private String retain(StoredSnapshot row) {
    Key kept =
        catalog.transaction(
            () -> {
              DeleteGuard.checkUnused(CatalogSnapshotRecord.of(volumes, row));
              Key moved = move(row);
              catalog.remove(Key.snapshot(row.ref()));
              return moved;
            });
    return "%s deleted; its data is kept as %s (deletion policy Retain), and goes if you delete that"
        .formatted(Key.snapshot(row.ref()), kept);
  }

  private String deleteData(StoredSnapshot row) {
    DeleteGuard.delete(CatalogSnapshotRecord.of(volumes, row), view);
    catalog.atomically(
        () -> {
          row.request()
              .ifPresent(
                  request -> catalog.rememberEmptiedPlace(request, row.source().annotations()));
          drop(row);
        });
    return Key.snapshot(row.ref()) + " deleted";
  }

  private void drop(StoredSnapshot row) {
    catalog.snapshots().remove(row.key());
    catalog.remove(Key.snapshot(row.ref()));
    new CatalogStore(catalog).removeOrphans();
  }

  /** Moves a row to a copy of its object that has its name on the back end, and no class. */
  private Key move(StoredSnapshot row) {
    Key target = new Key(Kind.SNAPSHOT, row.ref().namespace(), row.key());
    if (!target.ref().equals(row.ref())) {
      ObjectNode old = catalog.find(Key.snapshot(row.ref())).orElseThrow();
      ObjectNode object = Statuses.created(target.newObject());
      object.putObject("spec").set("source", new SnapshotObject(old).source());
      Overrides.in(new SnapshotObject(old).annotations())
          .forEach(object.withObjectProperty("metadata").withObjectProperty("annotations")::put);
      catalog.put(target, object.set("status", old.path("status")), Json.object());
    }
    catalog.snapshots().move(row.key(), target.ref());
    return target;
  }
}
