package io.davit.core.internal.controller;

import java.util.List;

/**
 * Takes the finalizer off a claim or a VolumeSnapshot once no claim waits to be a copy of it. Its
 * key is the source's. The data of a copy that is still being cleaned up is held by its intent.
 */
final class SourceReleaser implements Reconciler {
  private final ReconcileContext context;
  private final SourceKind kind;

  SourceReleaser(ReconcileContext context, SourceKind kind) {
    this.context = context;
    this.kind = kind;
  }

  @Override
  public String name() {
    return "release";
  }

  @Override
  public Requeue reconcile(String key) {
    if (isDue(key)) {
      // Asked again after the read, since a new claim may have found the finalizer in place.
      context
          .read(kind.resource, key)
          .filter(live -> isDue(key))
          .ifPresent(
              live -> context.removeFinalizers(kind.resource, live, List.of(kind.finalizer)));
    }
    return Requeue.DONE;
  }

  /** Another driver's provisioner uses the same finalizer, and removes its own. */
  private boolean isDue(String key) {
    ClusterState state = context.state();
    boolean heldByUs =
        switch (kind) {
          case CLAIM ->
              state
                  .claims
                  .find(key)
                  .filter(ClusterState.ClaimState::heldAsSource)
                  .filter(this::isOrWasOurs)
                  .isPresent();
          case SNAPSHOT ->
              state
                  .snapshots
                  .snapshot(key)
                  .filter(SnapshotWatches.SnapshotState::heldAsSource)
                  .map(snapshot -> state.snapshots.content(snapshot.contentName()))
                  .filter(content -> content.stream().allMatch(its -> context.serves(its.driver())))
                  .isPresent();
        };
    return heldByUs && state.claimsCopying(kind, key).findAny().isEmpty();
  }

  /**
   * A claim that has moved to another driver still names the class that it had when it was held.
   */
  private boolean isOrWasOurs(ClusterState.ClaimState claim) {
    ClusterState state = context.state();
    return state.volumes.find(claim.volumeName()).stream()
        .allMatch(
            volume ->
                context.serves(volume.driver())
                    || (!volume.className().equals(claim.className())
                        && state.classes.find(claim.className()).stream()
                            .anyMatch(named -> context.serves(named.provisioner()))));
  }
}
