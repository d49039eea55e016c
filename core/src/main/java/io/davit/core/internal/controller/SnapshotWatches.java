package io.davit.core.internal.controller;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.support.Threads;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * Watches VolumeSnapshots and their contents while the cluster has these kinds and the controller
 * the rights. It looks for both on a thread of its own, so no other work waits for it.
 */
final class SnapshotWatches implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SnapshotWatches.class);
  private static final List<ApiResource> KINDS =
      List.of(ApiResource.SNAPSHOT, ApiResource.SNAPSHOT_CONTENT);

  private final ClusterApi api;
  private final ScheduledExecutorService looker =
      Executors.newSingleThreadScheduledExecutor(Threads.named("controller-discovery"));
  private @Nullable Informers started;
  private volatile @Nullable Informers synced;
  private String lastFinding = "";

  /**
   * A VolumeSnapshot.
   *
   * @param contentName empty until it is bound
   */
  record SnapshotState(
      String key, String contentName, boolean ready, boolean deleting, boolean heldAsSource) {
    static SnapshotState of(JsonNode json) {
      SnapshotObject snapshot = new SnapshotObject(json);
      return new SnapshotState(
          Meta.key(json),
          snapshot.contentName().orElse(""),
          snapshot.isReady(),
          snapshot.isBeingDeleted(),
          snapshot.finalizers().contains(SourceKind.SNAPSHOT.finalizer));
    }
  }

  /** Hears of changes, on an informer's thread. */
  interface Listener {
    /** The first lists are in, and nothing was reported before. */
    void synced();

    void snapshotChanged(SnapshotState snapshot);

    void contentChanged(ContentState content, boolean gone);
  }

  private record Informers(
      SummaryInformer<SnapshotState> snapshots, SummaryInformer<ContentState> contents) {}

  SnapshotWatches(ClusterApi api) {
    this.api = api;
  }

  void start(Duration interval, Listener listener) {
    Future<?> unused =
        looker.scheduleWithFixedDelay(
            () -> look(listener), 0, interval.toMillis(), TimeUnit.MILLISECONDS);
  }

  Optional<SnapshotState> snapshot(String key) {
    return informers().flatMap(both -> both.snapshots().find(key));
  }

  Stream<SnapshotState> snapshots() {
    return informers().stream().flatMap(both -> both.snapshots().all().stream());
  }

  Optional<ContentState> content(String name) {
    return informers().flatMap(both -> both.contents().find(name));
  }

  Stream<ContentState> contents() {
    return informers().stream().flatMap(both -> both.contents().all().stream());
  }

  /** Asks the API server while there is no watch, as at the start of a leader's term. */
  Stream<ContentState> contentsEvenIfUnwatched() {
    Informers both = synced;
    if (both != null) {
      return both.contents().all().stream();
    }
    return api.has(ApiResource.SNAPSHOT_CONTENT)
        ? api.list(ApiResource.SNAPSHOT_CONTENT, "").stream().map(ContentState::of)
        : Stream.empty();
  }

  /** Returns the contents that have this text as their key, their handle or their source's. */
  Stream<ContentState> contentsWith(String text) {
    return informers().stream().flatMap(both -> both.contents().indexed(text));
  }

  /** Returns the contents with a snapshot's handle, or throws: "none" would allow a delete. */
  List<ContentState> contentsOf(String handle) {
    return informers()
        .orElseThrow(() -> ErrorKind.UNAVAILABLE.error("snapshots are no longer being watched"))
        .contents()
        .indexed(handle)
        .filter(content -> content.handle().equals(handle))
        .toList();
  }

  private Optional<Informers> informers() {
    return Optional.ofNullable(synced);
  }

  private void look(Listener listener) {
    try {
      if (!KINDS.stream().allMatch(api::has)) {
        stopWatching();
        report(Level.INFO, "snapshots are not served until the cluster has their CRDs");
      } else if (synced == null
          && !KINDS.stream().allMatch(kind -> api.allows("watch", kind, "", ""))) {
        stopWatching();
        report(
            Level.WARN,
            "snapshots are not served until the controller's role may watch volumesnapshots and volumesnapshotcontents; upgrade the chart");
      } else {
        startWatching(listener);
      }
    } catch (RuntimeException e) {
      // The rest of the controller reports an API server that does not answer.
      LOG.debug("cannot look for the snapshot CRDs: {}", EventRecorder.forOperator(e));
    }
  }

  private void report(Level level, String finding) {
    if (!finding.equals(lastFinding)) {
      lastFinding = finding;
      LOG.atLevel(level).log(finding);
    }
  }

  private synchronized void startWatching(Listener listener) {
    if (started != null || looker.isShutdown()) {
      return;
    }
    Informers both =
        new Informers(
            new SummaryInformer<>(api, ApiResource.SNAPSHOT, SnapshotState::of, any -> List.of()),
            new SummaryInformer<>(
                api, ApiResource.SNAPSHOT_CONTENT, ContentState::of, ContentState::indexKeys));
    started = both;
    both.snapshots()
        .listen(
            (before, after) -> {
              if (both.equals(synced)) {
                listener.snapshotChanged(after == null ? requireNonNull(before) : after);
              }
            });
    both.contents()
        .listen(
            (before, after) -> {
              if (both.equals(synced)) {
                // After a new list, another content of the same name shows as a change.
                if (before != null && (after == null || !after.key().equals(before.key()))) {
                  listener.contentChanged(before, true);
                }
                if (after != null) {
                  listener.contentChanged(after, false);
                }
              }
            });
    Future<?> unused =
        CompletableFuture.allOf(both.snapshots().start(), both.contents().start())
            .thenRunAsync(() -> publish(both, listener), looker);
  }

  private synchronized void publish(Informers both, Listener listener) {
    if (both.equals(started)) {
      synced = both;
      report(Level.INFO, "serving snapshots");
      listener.synced();
    }
  }

  private synchronized void stopWatching() {
    synced = null;
    if (started != null) {
      started.snapshots().close();
      started.contents().close();
      started = null;
    }
  }

  @Override
  public void close() {
    looker.shutdownNow();
    stopWatching();
  }
}
