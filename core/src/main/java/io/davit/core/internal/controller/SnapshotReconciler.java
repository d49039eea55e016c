package io.davit.core.internal.controller;

import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.internal.objects.SnapshotContentObject;
import java.util.Optional;

/**
 * Does the work of the stock csi-snapshotter for the VolumeSnapshotContents of Davit's drivers. Its
 * key is {@link ContentState#key}, which also names an intent whose content has gone.
 */
final class SnapshotReconciler implements Reconciler {
  private final ReconcileContext context;
  private final SnapshotTaking taking;

  SnapshotReconciler(ReconcileContext context) {
    this.context = context;
    taking = new SnapshotTaking(context);
  }

  @Override
  public String name() {
    return "snapshot";
  }

  @Override
  public Requeue reconcile(String key) {
    Optional<SnapshotIntent> intent = context.snapshotIntents().open(context, key);
    if (intent.isPresent()) {
      return taking.resume(intent.get());
    }
    return context
        .state()
        .snapshots
        .contentsWith(key)
        .filter(known -> known.key().equals(key))
        .filter(known -> known.needsWork() && context.serves(known.driver()))
        .findAny()
        .map(this::work)
        .orElse(Requeue.DONE);
  }

  private Requeue work(ContentState known) {
    Optional<SnapshotContentObject> found =
        context.content(known.name()).filter(live -> live.nameOnBackEnd().equals(known.key()));
    if (found.isEmpty() || !ContentState.of(found.get().json()).needsWork()) {
      return Requeue.DONE;
    }
    SnapshotContentObject content = found.get();
    if (content.isBeingDeleted()) {
      // Once the informer shows the delete, it also shows every content that was made before.
      return known.dueToGo() ? new SnapshotDeletion(context, content).run() : Requeue.DONE;
    }
    return content.handle().isPresent() ? report(content) : taking.begin(content);
  }

  private Requeue report(SnapshotContentObject content) {
    ContentReport report = new ContentReport(context, content);
    try {
      report.ready(
          content.takenSnapshot().orElseGet(() -> new SnapshotImport(context, content).verified()));
      return Requeue.DONE;
    } catch (StorageException e) {
      return report.failed("SnapshotContentCheckandUpdateFailed", Operation.INSPECT, e);
    }
  }
}
