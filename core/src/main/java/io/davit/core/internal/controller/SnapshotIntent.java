package io.davit.core.internal.controller;

import io.davit.core.internal.cluster.StoredSnapshotIntent;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.objects.SnapshotContentObject;
import java.util.Map;
import java.util.Optional;

/** One snapshot's intent, while a reconciler is working on it. */
final class SnapshotIntent extends ClusterIntent {
  private StoredSnapshotIntent stored;
  private String version;

  SnapshotIntent(
      ReconcileContext context, IntentEntry entry, StoredSnapshotIntent stored, String version) {
    super(context, entry);
    this.stored = stored;
    this.version = version;
  }

  synchronized StoredSnapshotIntent stored() {
    return stored;
  }

  /** Reads the content that it is for, unless that has gone or another has its name. */
  Optional<SnapshotContentObject> liveContent() {
    return context
        .content(stored().contentName())
        .filter(content -> content.nameOnBackEnd().equals(stored().name()));
  }

  @Override
  public Map<String, String> choices() {
    return stored().choices();
  }

  @Override
  public synchronized void remember(String key, String value) {
    save(stored.withChoice(key, value));
  }

  @Override
  public boolean hasNewName() {
    return true;
  }

  @Override
  public boolean isAbandoning() {
    return stored().abandoned();
  }

  @Override
  public synchronized void markAbandoning() {
    save(stored.asAbandoned());
  }

  /** Somebody may have imported the snapshot, or have restored this intent from a backup. */
  @Override
  public Optional<String> reasonToKeep() {
    String name = stored().name();
    return context
        .state()
        .snapshots
        .contentsEvenIfUnwatched()
        .filter(content -> content.handle().contains(name) || content.recordedName().equals(name))
        .findFirst()
        .map(content -> "the VolumeSnapshotContent " + content.name() + " points at it");
  }

  @Override
  public Optional<String> writerOfSource() {
    return new VolumeWriters(context, stored().source()).any();
  }

  @Override
  public Optional<String> knownAs() {
    return Optional.of(stored().snapshotKey());
  }

  @Override
  public void end() {
    context.snapshotIntents().remove(stored().name());
    releaseHold(CopyHolds.snapshotKey(stored().name()));
  }

  private void save(StoredSnapshotIntent changed) {
    if (!changed.equals(stored)) {
      version = context.snapshotIntents().update(changed, version);
      stored = changed;
    }
  }
}
