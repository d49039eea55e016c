package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Snapshot;
import io.davit.api.StorageException;
import io.davit.core.Operation;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.Patch;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.SnapshotContentObject;
import io.davit.core.internal.support.SnapshotJson;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;

/** Writes what has become of a snapshot to its VolumeSnapshotContent, and to events. */
record ContentReport(ReconcileContext context, SnapshotContentObject content) {
  private static final ApiResource KIND = ApiResource.SNAPSHOT_CONTENT;

  EventRecorder.Subject subject() {
    return EventRecorder.Subject.of(KIND, content.json());
  }

  /** Returns the VolumeSnapshot, whose events a tenant can see. */
  EventRecorder.Subject snapshotSubject() {
    String[] key = content.snapshotKey().split("/", 2);
    return new EventRecorder.Subject(ApiResource.SNAPSHOT, key[0], key[1], content.snapshotUid());
  }

  /** The snapshot-controller adds the finalizer too, but perhaps only after the snapshot exists. */
  void begun(String sourceClass) {
    Set<String> finalizers = new LinkedHashSet<>(content.finalizers());
    finalizers.add(SnapshotContentObject.FINALIZER);
    Patch patch =
        new Patch()
            .annotation(SnapshotContentObject.BEING_CREATED, "yes")
            .annotation(
                SnapshotContentObject.SOURCE_CLASS, sourceClass.isEmpty() ? null : sourceClass);
    context.api().patchIfUnchanged(KIND, content.json(), patch.finalizers(finalizers).json());
  }

  /** Stores the snapshot on the content, and returns false if that has gone. */
  boolean record(Snapshot snapshot) {
    AtomicBoolean stored = new AtomicBoolean();
    context.change(
        KIND,
        content.json(),
        live -> {
          withRecord(live, snapshot);
          stored.set(true);
        });
    return stored.get();
  }

  /** Hands the snapshot out. It stores it again if a stale write has taken the record away. */
  void ready(Snapshot snapshot) {
    ObjectNode status =
        Json.object()
            .put("snapshotHandle", snapshot.handle())
            .put("readyToUse", true)
            .put("creationTime", ChronoUnit.NANOS.between(Instant.EPOCH, snapshot.takenAt()))
            .putNull("error");
    if (snapshot.sizeBytes() > 0) {
      status.put("restoreSize", snapshot.sizeBytes());
    }
    context.change(
        KIND,
        content.json(),
        live -> context.api().patchStatus(KIND, withRecord(live, snapshot), status));
  }

  /** Puts the error in the status, from where the snapshot-controller shows it to the tenant. */
  Requeue failed(String reason, Operation operation, StorageException error) {
    Requeue retry = context.events().failed(subject(), reason, operation, error);
    String message = EventRecorder.shortened(String.valueOf(error.getMessage()));
    ObjectNode status = Json.object().put("readyToUse", false);
    status.putObject("error").put("time", EventRecorder.now()).put("message", message);
    if (!content.error().equals(Optional.of(message))) {
      setStatus(status);
    }
    return retry;
  }

  /** Takes back the error of an earlier try, now that the copy is going well. */
  void inProgress() {
    if (content.error().isPresent()) {
      setStatus(Json.object().putNull("error"));
    }
  }

  /** Says that the back end is no longer at work. */
  void abandoned() {
    context.change(
        KIND,
        content.json(),
        live ->
            context
                .api()
                .patchIfUnchanged(
                    KIND,
                    live,
                    new Patch().annotation(SnapshotContentObject.BEING_CREATED, null).json()));
  }

  /** Withdraws the snapshot, since another finalizer may keep the object for a while. */
  void deleted() {
    ObjectNode status = Json.object();
    List.of("snapshotHandle", "readyToUse", "creationTime", "restoreSize").forEach(status::putNull);
    setStatus(status);
  }

  /** Lets the object go. */
  void release() {
    context.change(
        KIND,
        content.json(),
        live -> context.removeFinalizers(KIND, live, List.of(SnapshotContentObject.FINALIZER)));
  }

  private void setStatus(ObjectNode status) {
    context.change(KIND, content.json(), live -> context.api().patchStatus(KIND, live, status));
  }

  private ObjectNode withRecord(ObjectNode live, Snapshot snapshot) {
    String text = Json.write(SnapshotJson.write(snapshot));
    if (Meta.annotation(live, SnapshotContentObject.RECORD).equals(text)
        && Meta.annotation(live, SnapshotContentObject.BEING_CREATED).isEmpty()) {
      return live;
    }
    Patch patch =
        new Patch()
            .annotation(SnapshotContentObject.RECORD, text)
            .annotation(SnapshotContentObject.BEING_CREATED, null);
    return context.api().patchIfUnchanged(KIND, live, patch.json());
  }
}
