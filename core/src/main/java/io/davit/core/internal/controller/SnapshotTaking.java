package io.davit.core.internal.controller;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Operation;
import io.davit.core.Volumes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.StoredSnapshotIntent;
import io.davit.core.internal.lifecycle.Attempt;
import io.davit.core.internal.lifecycle.CleanUp;
import io.davit.core.internal.lifecycle.IntentRunner;
import io.davit.core.internal.lifecycle.SnapshotCreation;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.Phase;
import io.davit.core.internal.objects.SnapshotClassObject;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Comparator;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Takes the snapshot for a content, or abandons one that is no longer wanted.
 *
 * <p>The order is intent, back end, record on the content, end of the intent, status. Only the
 * status hands a snapshot out, so an intent never stands for one that somebody has been given.
 */
final class SnapshotTaking {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotTaking.class);
  private static final String FAILED = "SnapshotCreationFailed";
  private static final String CREATING = "CreatingSnapshot";

  private final ReconcileContext context;

  SnapshotTaking(ReconcileContext context) {
    this.context = context;
  }

  Requeue begin(SnapshotContentObject content) {
    ContentReport report = new ContentReport(context, content);
    try {
      checkClass(content);
    } catch (StorageException e) {
      // Snapshot classes are not watched, so only a retry finds one that has been mended.
      report.failed(FAILED, Operation.SNAPSHOT, e);
      return Requeue.BACK_OFF;
    }
    SnapshotIntent intent;
    try {
      content.refuseNewerRecord();
      VolumeObject volume = sourceOf(content);
      Volume source = content.withSecret(context.located(PersistentVolumes.readCsi(volume.json())));
      context.runtime().snapshots().validate(source);
      report.begun(volume.className());
      intent = context.snapshotIntents().create(context, StoredSnapshotIntent.of(content, source));
    } catch (StorageException e) {
      return report.failed(FAILED, Operation.SNAPSHOT, e);
    }
    return finish(intent, content);
  }

  /** Goes on from the live content: the informer may lag behind an earlier try. */
  Requeue resume(SnapshotIntent intent) {
    Optional<SnapshotContentObject> content = intent.liveContent();
    if (content.flatMap(SnapshotContentObject::handle).isPresent()) {
      intent.end();
      return Requeue.NOW;
    }
    return content.isEmpty() || content.get().isBeingDeleted() || intent.isAbandoning()
        ? afterCleanUp(intent, content, runner(intent, content).abandon(), Requeue.NOW)
        : finish(intent, content.get());
  }

  private void checkClass(SnapshotContentObject content) {
    String name =
        content
            .className()
            .orElseThrow(() -> ErrorKind.INVALID.error("it names no VolumeSnapshotClass"));
    try {
      SnapshotClassObject found =
          context
              .read(ApiResource.SNAPSHOT_CLASS, name)
              .map(SnapshotClassObject::new)
              .orElseThrow(() -> ErrorKind.NOT_FOUND.error("it does not exist"));
      if (!found.driver().equals(content.driver())) {
        throw ErrorKind.INVALID.error(
            "it is for the driver %s, not for %s", found.driver(), content.driver());
      }
      found.checkParameters();
    } catch (StorageException e) {
      throw e.in("VolumeSnapshotClass " + name);
    }
  }

  /** A content names only a handle. Of several objects with it, a bound one is up to date. */
  private VolumeObject sourceOf(SnapshotContentObject content) {
    String handle = content.volumeHandle().orElse("");
    VolumeObject volume =
        context
            .volumesWith(content.driver(), handle)
            .filter(known -> known.driver().equals(content.driver()))
            .flatMap(known -> context.volume(known.name()).stream())
            .max(Comparator.comparing(object -> object.is(Phase.BOUND)))
            .orElseThrow(
                () ->
                    ErrorKind.NOT_FOUND.error(
                        "no PersistentVolume of the driver %s has the handle \"%s\"",
                        content.driver(), handle));
    ReclaimReconciler.Facts facts =
        ReclaimReconciler.Facts.of(volume, context.runtime().installationId());
    if (facts.isLeaving() || (facts.released() && facts.deletePolicy())) {
      throw ErrorKind.INVALID.error("volume %s is being deleted", volume.name());
    }
    return volume;
  }

  private Requeue finish(SnapshotIntent intent, SnapshotContentObject content) {
    ContentReport report = new ContentReport(context, content);
    Attempt<Snapshot> attempt = runner(intent, Optional.of(content)).finish();
    if (attempt instanceof Attempt.Failed<Snapshot> failure) {
      if (failure.error() instanceof CopyInProgressException copy) {
        report.inProgress();
        return intent.poll(report.snapshotSubject(), CREATING, copy);
      }
      Requeue retry = report.failed(FAILED, Operation.SNAPSHOT, failure.error());
      return failure
          .cleanUp()
          .map(cleanUp -> afterCleanUp(intent, Optional.of(content), cleanUp, retry))
          .orElse(retry);
    }
    Snapshot snapshot = attempt.orThrow();
    if (!report.record(snapshot)) {
      return Requeue.NOW;
    }
    intent.end();
    report.ready(snapshot);
    LOG.info("took the snapshot {} as {}", content.snapshotKey(), snapshot.handle());
    return Requeue.DONE;
  }

  private Requeue afterCleanUp(
      SnapshotIntent intent,
      Optional<SnapshotContentObject> content,
      CleanUp cleanUp,
      Requeue afterwards) {
    StoredSnapshotIntent stored = intent.stored();
    EventRecorder.Subject subject = subject(intent, content);
    if (cleanUp instanceof CleanUp.Stuck stuck) {
      return context
          .events()
          .failed(
              subject,
              "SnapshotCleanupFailed",
              Operation.ABANDON,
              stuck.error().in("cannot remove what an unfinished try has made"));
    }
    if (cleanUp instanceof CleanUp.Repeat repeat) {
      return Requeue.after(repeat.delay());
    }
    if (cleanUp instanceof CleanUp.Kept kept) {
      context
          .events()
          .warn(
              subject,
              "SnapshotCleanupSkipped",
              "what was made for %s is kept, since %s".formatted(stored.name(), kept.reason()));
    } else {
      LOG.info("abandoned the unfinished snapshot {}", stored.snapshotKey());
    }
    content.ifPresent(live -> new ContentReport(context, live).abandoned());
    return afterwards;
  }

  /** The content's Secret is read anew, so that an administrator can mend a wrong one. */
  private IntentRunner<Snapshot> runner(
      SnapshotIntent intent, Optional<SnapshotContentObject> content) {
    StoredSnapshotIntent stored = intent.stored();
    Volume source = content.map(live -> live.withSecret(stored.source())).orElse(stored.source());
    Volumes view = context.noting(subject(intent, content), CREATING);
    return intent.runner(new SnapshotCreation(view, source, stored.name()));
  }

  private static EventRecorder.Subject subject(
      SnapshotIntent intent, Optional<SnapshotContentObject> content) {
    return new EventRecorder.Subject(
        ApiResource.SNAPSHOT_CONTENT,
        "",
        intent.stored().contentName(),
        content.map(SnapshotContentObject::uid).orElse(""));
  }
}
