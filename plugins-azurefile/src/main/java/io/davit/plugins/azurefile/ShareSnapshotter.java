package io.davit.plugins.azurefile;

import io.davit.api.Snapshot;
import io.davit.api.SnapshotRequest;
import io.davit.api.Snapshotter;
import io.davit.api.TakeSnapshotRequest;
import io.davit.plugins.azurefile.model.SnapshotTime;
import jakarta.inject.Inject;

/** Snapshots of shares, which Azure cuts in one step while they are in use. */
final class ShareSnapshotter implements Snapshotter {
  /** Stored before Azure is asked to change anything. */
  private static final String BEGUN = "v1.begun";

  private final Connections connections;
  private final SnapshotKeeper keeper;

  @Inject
  ShareSnapshotter(Connections connections, SnapshotKeeper keeper) {
    this.connections = connections;
    this.keeper = keeper;
  }

  @Override
  public Snapshot takeSnapshot(TakeSnapshotRequest request) {
    ShareVolume volume = new ShareVolume(request.volume());
    volume.requireOwnHandle();
    SnapshotTime time =
        connections.withShares(
            request,
            shares -> {
              request.remember(BEGUN, "true");
              return keeper.take(shares, request.volume(), request.name());
            });
    SnapshotHandle handle = new SnapshotHandle(volume.account(), volume.share(), time);
    return Snapshot.builder(handle.toString(), request.volume(), time.instant()).build();
  }

  /** A request that was refused for its volume or its credentials has nothing to undo. */
  @Override
  public void abandonSnapshot(TakeSnapshotRequest request) {
    if (request.recall(BEGUN).isPresent()) {
      ShareVolume volume = new ShareVolume(request.volume());
      connections.onShares(
          request, volume, shares -> keeper.removeNamed(shares, volume.share(), request.name()));
    }
  }

  @Override
  public void deleteSnapshot(SnapshotRequest request) {
    SnapshotHandle handle = SnapshotHandle.of(request.snapshot());
    connections.onShares(
        request,
        new ShareVolume(request.snapshot().source()),
        shares ->
            shares
                .findSnapshot(handle.share(), handle.time())
                .ifPresent(snapshot -> keeper.remove(shares, snapshot)));
  }
}
