package io.davit.core.internal.catalog;

import io.davit.api.Snapshot;
import io.davit.core.Volumes;
import io.davit.core.internal.lifecycle.IntentRunner;
import io.davit.core.internal.lifecycle.SnapshotCreation;
import io.davit.core.internal.objects.Key;
import java.util.Map;
import java.util.Optional;

/** An unfinished row of the table {@code snapshots}. Its user holds the lock on its object. */
final class CatalogSnapshotIntent extends RowIntent {
  private final Catalog catalog;
  private final StoredSnapshot row;

  CatalogSnapshotIntent(CatalogVolumes volumes, StoredSnapshot row) {
    super(volumes.clock());
    this.row = row;
    catalog = volumes.catalog();
  }

  IntentRunner<Snapshot> runner(Volumes view) {
    return new IntentRunner<>(this, new SnapshotCreation(view, row.source(), row.key()));
  }

  @Override
  public Map<String, String> choices() {
    return catalog.snapshots().choices(row.key());
  }

  @Override
  public void remember(String key, String value) {
    catalog.snapshots().remember(row.key(), key, value);
  }

  @Override
  public boolean hasNewName() {
    return true;
  }

  /** Nothing can refer to a snapshot of the catalog before it is taken. */
  @Override
  public Optional<String> reasonToKeep() {
    return Optional.empty();
  }

  @Override
  public Optional<String> knownAs() {
    return Optional.of(row.name());
  }

  @Override
  public void end() {
    catalog.atomically(
        () -> {
          catalog.snapshots().remove(row.key());
          // Only an object that was applied has a meaning without its row.
          if (row.csiName().isPresent() || row.ref().name().equals(row.key())) {
            catalog.remove(Key.snapshot(row.ref()));
          }
        });
  }
}
