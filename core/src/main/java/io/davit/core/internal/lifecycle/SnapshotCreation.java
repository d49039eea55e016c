package io.davit.core.internal.lifecycle;

import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Intent;
import io.davit.core.Volumes;

/**
 * A new snapshot.
 *
 * @param name one that has never been used, so that abandoning cannot meet an older snapshot
 */
public record SnapshotCreation(Volumes runtime, Volume source, String name)
    implements Creation<Snapshot> {
  @Override
  public Snapshot create(Intent intent) {
    return runtime.snapshots().take(source, name, intent);
  }

  @Override
  public void abandon(Intent intent) {
    runtime.snapshots().abandon(source, name, intent);
  }
}
