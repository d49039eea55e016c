package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.Snapshot;
import io.davit.core.internal.objects.SnapshotContentObject;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What the leader keeps in memory of a VolumeSnapshotContent. A change to any field queues it, so
 * the error in its status is left out.
 *
 * @param key its reconciler's key: the name that its snapshot gets on the back end, if it is new
 * @param handle the snapshot's; empty until it is taken
 * @param sourceHandle that of the volume that it is taken of; empty if unknown
 * @param node that of its source, by its record; empty if there is none
 * @param recordedName the name in its record; empty if it has none
 * @param ready whether its status hands the snapshot out
 * @param finished whether it is ready and recorded
 * @param held whether it has the finalizer
 * @param secret its class's Secret
 */
record ContentState(
    String name,
    String key,
    String driver,
    String snapshotKey,
    String handle,
    String sourceHandle,
    String node,
    String recordedName,
    boolean ready,
    boolean finished,
    boolean deleting,
    boolean dueToGo,
    boolean deletePolicy,
    boolean held,
    String secret) {
  static ContentState of(JsonNode json) {
    SnapshotContentObject content = new SnapshotContentObject(json);
    Optional<Snapshot> recorded = content.snapshot();
    return new ContentState(
        content.name(),
        content.nameOnBackEnd(),
        content.driver().intern(),
        content.snapshotKey(),
        content.handle().orElse(""),
        content.volumeHandle().or(() -> recorded.map(known -> known.source().handle())).orElse(""),
        recorded.flatMap(known -> known.source().node()).orElse("").intern(),
        recorded.map(Snapshot::name).orElse(""),
        content.isReady(),
        isFinished(content),
        content.isBeingDeleted(),
        content.isDueToGo(),
        content.hasDeletePolicy(),
        content.finalizers().contains(SnapshotContentObject.FINALIZER),
        content.secretName());
  }

  static boolean isFinished(SnapshotContentObject content) {
    return content.isReady()
        && content.snapshot().isPresent()
        && content.annotation(SnapshotContentObject.BEING_CREATED).isEmpty();
  }

  boolean needsWork() {
    return deleting ? dueToGo && held : !finished;
  }

  /** Returns whether its snapshot is to stay, as far as this content is concerned. */
  boolean needsItsData() {
    return !(dueToGo && deletePolicy);
  }

  List<String> indexKeys() {
    return Stream.of(key, handle, sourceHandle).filter(text -> !text.isEmpty()).distinct().toList();
  }
}
