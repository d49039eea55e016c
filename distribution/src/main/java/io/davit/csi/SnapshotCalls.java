package io.davit.csi;

import static io.davit.csi.Calls.required;

import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.claims.UnclaimedSnapshots;
import io.davit.core.claims.UnclaimedVolumes;
import io.davit.csi.wire.CreateSnapshotRequest;
import io.davit.csi.wire.CreateSnapshotResponse;
import io.davit.csi.wire.CsiSnapshot;
import io.davit.csi.wire.DeleteSnapshotRequest;
import io.davit.csi.wire.ListSnapshotsRequest;
import io.davit.csi.wire.ListSnapshotsResponse;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The Controller's calls for snapshots. A snapshot's id is its handle. */
record SnapshotCalls(Driver driver, UnclaimedVolumes volumes) {
  /** The keys that the stock snapshotter adds to a class's parameters. */
  private static final String SIDECAR_KEYS = "csi.storage.k8s.io/";

  CreateSnapshotResponse create(CreateSnapshotRequest request) {
    String name = required("name", request.getName());
    String sourceId = required("source_volume_id", request.getSourceVolumeId());
    for (String key : request.getParametersMap().keySet()) {
      if (!key.startsWith(SIDECAR_KEYS)) {
        throw ErrorKind.INVALID.error("parameter \"%s\" is unknown: a snapshot takes none", key);
      }
    }
    UnclaimedSnapshots view = using(request.getSecretsMap());
    Snapshot taken =
        driver
            .calls()
            .alone(
                "snapshot " + name,
                () -> {
                  Volume source = sourceOf(name, sourceId);
                  return CopyWait.briefly(() -> view.take(source, name));
                });
    return CreateSnapshotResponse.newBuilder().setSnapshot(describe(taken)).build();
  }

  void delete(DeleteSnapshotRequest request) {
    String id = required("snapshot_id", request.getSnapshotId());
    Optional<Volume> volume = volumes.find(driver.name(), id);
    if (volume.isPresent()) {
      throw ErrorKind.INVALID.error(
          "snapshot_id \"%s\" is the id of volume %s, not of a snapshot", id, volume.get().name());
    }
    driver
        .calls()
        .alone(
            "snapshot " + id,
            () -> {
              using(request.getSecretsMap()).delete(driver.name(), id);
              return id;
            });
  }

  ListSnapshotsResponse list(ListSnapshotsRequest request) {
    Page<Snapshot> page =
        Page.read(
            request.getStartingToken(),
            request.getMaxEntries(),
            (after, limit) -> matching(request, after, limit),
            Snapshot::handle);
    ListSnapshotsResponse.Builder response =
        ListSnapshotsResponse.newBuilder().setNextToken(page.nextToken());
    for (Snapshot one : page.entries()) {
      response.addEntries(ListSnapshotsResponse.Entry.newBuilder().setSnapshot(describe(one)));
    }
    return response.build();
  }

  private List<Snapshot> matching(ListSnapshotsRequest request, String after, int limit) {
    String source = request.getSourceVolumeId();
    if (request.getSnapshotId().isEmpty()) {
      return source.isEmpty()
          ? volumes.snapshots().list(driver.name(), after, limit)
          : volumes.snapshots().listOf(driver.name(), source, after, limit);
    }
    return volumes.snapshots().find(driver.name(), request.getSnapshotId()).stream()
        .filter(one -> source.isEmpty() || source.equals(one.source().handle()))
        .toList();
  }

  /** A client that has missed the answer may ask again after the source has gone. */
  private Volume sourceOf(String name, String sourceId) {
    return volumes
        .find(driver.name(), sourceId)
        .or(
            () ->
                volumes.snapshots().listOf(driver.name(), sourceId, "", Integer.MAX_VALUE).stream()
                    .filter(taken -> taken.name().equals(name))
                    .map(Snapshot::source)
                    .findFirst())
        .orElseThrow(() -> Calls.unknown("volume", sourceId));
  }

  private UnclaimedSnapshots using(Map<String, String> secrets) {
    return Calls.secret(secrets).map(volumes::withSecret).orElse(volumes).snapshots();
  }

  /** A snapshot has no handle until it is whole, so one that is described is always ready. */
  private static CsiSnapshot describe(Snapshot snapshot) {
    Instant time = snapshot.takenAt();
    return CsiSnapshot.newBuilder()
        .setSnapshotId(snapshot.handle())
        .setSourceVolumeId(snapshot.source().handle())
        .setSizeBytes(snapshot.sizeBytes())
        .setCreationTime(
            CsiSnapshot.Time.newBuilder()
                .setSeconds(time.getEpochSecond())
                .setNanos(time.getNano()))
        .setReadyToUse(true)
        .build();
  }
}
