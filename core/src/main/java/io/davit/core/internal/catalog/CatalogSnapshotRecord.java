package io.davit.core.internal.catalog;

import io.davit.api.Snapshot;
import io.davit.core.internal.lifecycle.SnapshotRecord;
import io.davit.core.internal.objects.SnapshotObject;
import java.util.List;

/**
 * What the catalog knows about a snapshot that is to go.
 *
 * @param wasWhole whether no earlier delete has begun
 */
record CatalogSnapshotRecord(
    CatalogVolumes volumes, StoredSnapshot row, Snapshot snapshot, boolean wasWhole)
    implements SnapshotRecord {
  static CatalogSnapshotRecord of(CatalogVolumes volumes, StoredSnapshot row) {
    return new CatalogSnapshotRecord(
        volumes,
        row,
        row.named().orElseThrow(),
        volumes.catalog().snapshot(row.ref()).filter(SnapshotObject::isBeingDeleted).isEmpty());
  }

  @Override
  public List<String> twins() {
    return volumes.catalog().snapshots().byHandle(row.plugin(), snapshot.handle()).stream()
        .filter(other -> !other.key().equals(row.key()))
        .map(other -> "snapshot " + other.name())
        .toList();
  }

  @Override
  public List<String> copies() {
    return new CopySources(volumes).readersOf(snapshot);
  }

  @Override
  public void markDeleting(Runnable check) {
    volumes
        .catalog()
        .atomically(
            () -> {
              check.run();
              setDeleting(true);
            });
  }

  @Override
  public void unmarkDeleting() {
    if (wasWhole) {
      setDeleting(false);
    }
  }

  private void setDeleting(boolean deleting) {
    volumes.catalog().editSnapshot(row.ref(), object -> Statuses.setDeleting(object, deleting));
  }
}
