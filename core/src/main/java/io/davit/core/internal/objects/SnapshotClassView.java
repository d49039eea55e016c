package io.davit.core.internal.objects;

import io.davit.core.claims.ReclaimPolicy;
import io.davit.core.claims.SnapshotClassInfo;

/** Shows a snapshot class to a host. */
public final class SnapshotClassView extends ObjectView implements SnapshotClassInfo {
  private final SnapshotClassObject snapshotClass;

  public SnapshotClassView(SnapshotClassObject snapshotClass) {
    super(snapshotClass.json());
    this.snapshotClass = snapshotClass;
  }

  @Override
  public String driver() {
    return snapshotClass.driver();
  }

  @Override
  public ReclaimPolicy deletionPolicy() {
    return constant(ReclaimPolicy.class, snapshotClass.deletionPolicy());
  }

  @Override
  public boolean isDefault() {
    return snapshotClass.isDefault();
  }
}
