package io.davit.core.internal.controller;

import io.davit.core.internal.cluster.StoredSnapshotIntent;
import io.davit.core.internal.objects.SnapshotContentObject;
import java.util.Optional;

/** The intent of a content's snapshot. */
final class SnapshotIntent extends ClusterIntent<StoredSnapshotIntent> {
  SnapshotIntent(
      ReconcileContext context, IntentEntry entry, StoredSnapshotIntent stored, String version) {
    super(context, context.snapshotIntents(), entry, stored, version);
    runsOn(stored.source().node(), stored.source().driver());
  }

  @Override
  void requireReach() {
    context.requireReach(stored().source());
  }

  /** Reads the content that it is for, unless that has gone or another has its name. */
  Optional<SnapshotContentObject> liveContent() {
    return context
        .content(stored().contentName())
        .filter(content -> content.nameOnBackEnd().equals(stored().name()));
  }

  @Override
  public boolean hasNewName() {
    return true;
  }

  /** Somebody may have imported the snapshot, or have restored this intent from a backup. */
  @Override
  Optional<String> possibleUser() {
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
  Optional<VolumeWriters> writers() {
    String namespace = stored().snapshotKey().split("/", 2)[0];
    return Optional.of(new VolumeWriters(context, stored().source(), namespace));
  }

  @Override
  public Optional<String> knownAs() {
    return Optional.of(stored().snapshotKey());
  }
}
