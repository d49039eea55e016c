package io.davit.core.internal.objects;

import io.davit.api.ObjectRef;
import io.davit.core.claims.SnapshotInfo;
import java.time.Instant;
import java.util.Optional;

/** Shows a snapshot to a host. */
public final class SnapshotView extends ObjectView implements SnapshotInfo {
  private final SnapshotObject snapshot;

  public SnapshotView(SnapshotObject snapshot) {
    super(snapshot.json());
    this.snapshot = snapshot;
  }

  @Override
  public ObjectRef ref() {
    return snapshot.ref();
  }

  @Override
  public Optional<ObjectRef> claim() {
    return snapshot.claim();
  }

  @Override
  public Optional<String> className() {
    return snapshot.className();
  }

  @Override
  public Optional<Instant> takenAt() {
    return snapshot.takenAt();
  }

  @Override
  public long sizeBytes() {
    return snapshot.restoreSizeBytes();
  }

  @Override
  public boolean isBeingDeleted() {
    return snapshot.isBeingDeleted();
  }

  @Override
  public Optional<String> lastFailure() {
    return snapshot.lastFailure();
  }
}
