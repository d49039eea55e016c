package io.davit.core.internal.controller;

import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.internal.lifecycle.DeleteGuard;
import io.davit.core.internal.nodecalls.AgentNodes;
import io.davit.core.internal.objects.SnapshotContentObject;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the deletion policy of a content that is due to go, and then lets the object go. */
record SnapshotDeletion(ReconcileContext context, SnapshotContentObject content) {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotDeletion.class);
  private static final String FAILED = "SnapshotDeleteError";

  Requeue run() {
    ContentReport report = new ContentReport(context, content);
    try {
      if (content.hasDeletePolicy()) {
        content.refuseNewerRecord();
        Optional<Snapshot> snapshot = snapshot(report);
        if (snapshot.isPresent() && !settle(snapshot.get(), report)) {
          // The restore's end, or a change of the twin, queues the content again.
          return Requeue.SLOWLY;
        }
      }
    } catch (AgentNodes.WrittenOff e) {
      context
          .events()
          .warn(
              report.subject(),
              "SnapshotWrittenOff",
              "its data is not deleted, since " + e.getMessage());
    } catch (StorageException e) {
      return context.events().failed(report.subject(), FAILED, Operation.DELETE_SNAPSHOT, e);
    }
    report.release();
    return Requeue.DONE;
  }

  /** An import that never became ready has not been shown to be a snapshot, and deletes nothing. */
  private Optional<Snapshot> snapshot(ContentReport report) {
    if (content.reportedHandle().isEmpty()) {
      return content.takenSnapshot();
    }
    SnapshotImport search = new SnapshotImport(context, content);
    Optional<Snapshot> found = search.recorded().or(search::onBackEnd);
    if (found.isEmpty()) {
      context
          .events()
          .warn(
              report.subject(),
              FAILED,
              "nothing is deleted: it has no record, and no StorageClass leads to a snapshot with the handle "
                  + content.handle().orElseThrow());
    }
    return found;
  }

  /** Deletes the data or leaves it to a twin, and returns false if the content must wait. */
  private boolean settle(Snapshot snapshot, ContentReport report) {
    context.requireReach(snapshot.source());
    ClusterSnapshotRecord record = new ClusterSnapshotRecord(context, content, snapshot);
    try {
      DeleteGuard.delete(record, context.noting(report.subject(), "SnapshotDelete"));
    } catch (DeleteGuard.Refusal refusal) {
      boolean twin = refusal.obstacle() == DeleteGuard.Obstacle.TWIN;
      if (twin && record.hasReadyTwin()) {
        context.events().note(report.subject(), "SnapshotKept", refusal.getMessage());
        return true;
      }
      String until = twin ? "; waiting until that is ready or has gone" : "";
      context
          .events()
          .note(report.subject(), "SnapshotDeletePending", refusal.getMessage() + until);
      return false;
    }
    LOG.info("deleted the snapshot {}, {}", content.snapshotKey(), snapshot.handle());
    report.deleted();
    return true;
  }
}
