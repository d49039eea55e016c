package io.davit.core.internal.controller;

import io.davit.api.Snapshot;
import io.davit.core.internal.lifecycle.SnapshotRecord;
import io.davit.core.internal.objects.PluginNames;
import io.davit.core.internal.objects.SnapshotContentObject;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** What the cluster knows about a snapshot that is to go. */
record ClusterSnapshotRecord(
    ReconcileContext context, SnapshotContentObject content, Snapshot snapshot)
    implements SnapshotRecord {
  @Override
  public List<String> twins() {
    return others().map(other -> "the VolumeSnapshotContent " + other.name()).sorted().toList();
  }

  @Override
  public List<String> copies() {
    return context.unfinishedCopiesOf(snapshot.handle());
  }

  /** Returns whether a twin can take the data over. One that never was ready deletes nothing. */
  boolean hasReadyTwin() {
    return others().anyMatch(ContentState::ready);
  }

  /** Leaves out a content that is to delete the data too, or two of those would both keep it. */
  private Stream<ContentState> others() {
    Set<String> drivers = PluginNames.of(context.runtime(), content.driver());
    return context.state().snapshots.contentsOf(snapshot.handle()).stream()
        .filter(other -> drivers.contains(other.driver()) && !other.name().equals(content.name()))
        .filter(ContentState::needsItsData);
  }
}
