package io.davit.core.internal.controller;

import static java.util.Objects.requireNonNull;

import java.util.EnumMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns changes that concern snapshots, restores and clones into work for the reconcilers. */
final class CopyTriggers implements SnapshotWatches.Listener {
  private final ReconcileContext context;
  private final ClusterState state;
  private final WorkQueue queue;
  private final Reconciler provisioning;
  private final Consumer<String> queueReclaim;
  private final Reconciler snapshotter;
  private final Map<SourceKind, Reconciler> releasers = new EnumMap<>(SourceKind.class);

  CopyTriggers(
      ReconcileContext context,
      WorkQueue queue,
      Reconciler provisioning,
      Consumer<String> queueReclaim) {
    this.context = context;
    this.queue = queue;
    this.provisioning = provisioning;
    this.queueReclaim = queueReclaim;
    state = context.state();
    snapshotter = new SnapshotReconciler(context);
    for (SourceKind kind : SourceKind.values()) {
      releasers.put(kind, new SourceReleaser(context, kind));
    }
  }

  void queueEverything(WorkQueue.Adder add) {
    context
        .snapshotIntents()
        .entries()
        .forEach(
            (key, entry) -> add.to(snapshotter, key, backEnd(entry.sourceHandle, entry.backEnd)));
    state.snapshots.contents().forEach(content -> queueContent(add, content));
    state
        .snapshots
        .snapshots()
        .filter(SnapshotWatches.SnapshotState::heldAsSource)
        .forEach(snapshot -> queueRelease(SourceKind.SNAPSHOT, snapshot.key()));
    state.claims.all().stream()
        .filter(ClusterState.ClaimState::heldAsSource)
        .forEach(claim -> queueRelease(SourceKind.CLAIM, claim.key()));
  }

  @Override
  public void synced() {
    queueEverything(queue::addWithoutBackOff);
    state.snapshots.snapshots().forEach(this::snapshotChanged);
  }

  @Override
  public void snapshotChanged(SnapshotWatches.SnapshotState snapshot) {
    sourceChanged(SourceKind.SNAPSHOT, snapshot.key(), snapshot.heldAsSource());
  }

  @Override
  public void contentChanged(ContentState content, boolean gone) {
    queueContent(queue::addWithoutBackOff, content);
    sourceChanged(SourceKind.SNAPSHOT, content.snapshotKey(), false);
    // Another content with its handle may be waiting for it to be ready, or to go.
    queueDeletesOf(content.handle());
    if (gone) {
      // A back end may have refused to delete the source while it had this snapshot.
      queueVolumesWith(content.sourceHandle());
    }
  }

  void claimChanged(
      ClusterState.@Nullable ClaimState before, ClusterState.@Nullable ClaimState after) {
    if (after != null) {
      sourceChanged(SourceKind.CLAIM, after.key(), after.heldAsSource());
    }
    if (before != null && before.source() != null) {
      queueRelease(SourceKind.of(before.source()), before.source().fullName());
    }
  }

  /** A new class may lead to the snapshot that a content imports. */
  void classChanged() {
    state
        .snapshots
        .contents()
        .filter(content -> !content.handle().isEmpty())
        .forEach(content -> queueContent(queue::addWithoutBackOff, content));
  }

  /** The delete of its source may have been waiting for it. */
  void intentEnded(IntentEntry intent) {
    if (intent.sourceUnknown) {
      state.volumes.all().forEach(volume -> queueReclaim.accept(volume.name()));
      queueIfDueToGo(state.snapshots.contents());
    } else {
      queueVolumesWith(intent.sourceHandle);
      queueDeletesOf(intent.sourceHandle);
    }
  }

  private void queueDeletesOf(String handle) {
    queueIfDueToGo(
        state.snapshots.contentsWith(handle).filter(content -> content.handle().equals(handle)));
  }

  private void queueIfDueToGo(Stream<ContentState> contents) {
    contents
        .filter(ContentState::dueToGo)
        .forEach(content -> queueContent(queue::addWithoutBackOff, content));
  }

  private void sourceChanged(SourceKind kind, String key, boolean held) {
    state
        .claimsCopying(kind, key)
        .forEach(
            claim ->
                queue.addWithoutBackOff(provisioning, claim.provisionedName(), claim.className()));
    if (held) {
      queueRelease(kind, key);
    }
  }

  private void queueRelease(SourceKind kind, String key) {
    queue.addWithoutBackOff(requireNonNull(releasers.get(kind)), key, "");
  }

  private void queueContent(WorkQueue.Adder add, ContentState content) {
    if (content.needsWork() || context.snapshotIntents().entries().containsKey(content.key())) {
      String backEnd =
          backEnd(
              content.sourceHandle(),
              WorkQueue.onNode("driver/" + content.driver(), content.node()));
      add.to(snapshotter, content.key(), backEnd);
    }
  }

  private void queueVolumesWith(String handle) {
    state.withHandle(handle).forEach(volume -> queueReclaim.accept(volume.name()));
  }

  /** A snapshot takes its turn with its source's class, for as long as the source exists. */
  private String backEnd(String sourceHandle, String otherwise) {
    return state
        .withHandle(sourceHandle)
        .findAny()
        .map(ClusterState.VolumeState::backEnd)
        .orElse(otherwise);
  }
}
