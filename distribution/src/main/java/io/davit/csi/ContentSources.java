package io.davit.csi;

import static io.davit.csi.Calls.required;

import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.UnclaimedVolumes;
import io.davit.csi.wire.CapacityRange;
import io.davit.csi.wire.CreateVolumeRequest;
import io.davit.csi.wire.VolumeContentSource;
import io.davit.csi.wire.VolumeContentSource.SnapshotSource;
import io.davit.csi.wire.VolumeContentSource.VolumeSource;
import java.time.Instant;
import java.util.Optional;

/** Turns CSI's content source into a restore or a clone, and a copy's origin back into one. */
record ContentSources(Driver driver, UnclaimedVolumes volumes) {
  Optional<VolumeContentSource> of(Volume volume) {
    VolumeContentSource.Builder source = VolumeContentSource.newBuilder();
    return volumes
        .restoredFrom(volume)
        .map(id -> source.setSnapshot(SnapshotSource.newBuilder().setSnapshotId(id)))
        .or(
            () ->
                volumes
                    .clonedFrom(volume)
                    .map(id -> source.setVolume(VolumeSource.newBuilder().setVolumeId(id))))
        .map(VolumeContentSource.Builder::build);
  }

  /** Adds a request's source, if it has one. A copy that asks for no size gets its source's. */
  VolumeSpec addTo(VolumeSpec empty, CreateVolumeRequest request) {
    if (!request.hasVolumeContentSource()) {
      return empty;
    }
    VolumeContentSource source = request.getVolumeContentSource();
    // A client may repeat its request after the source has grown or gone. The copy then stands in
    // for the source, of which only the id is compared. If a delete takes the copy first, the
    // catalog finds the real source by that id.
    Optional<Volume> made =
        volumes.findByName(empty.name()).filter(copy -> of(copy).equals(Optional.of(source)));
    VolumeSpec.Builder copy = empty.toBuilder();
    long sourceBytes;
    if (source.hasSnapshot()) {
      Snapshot snapshot = snapshot(source.getSnapshot().getSnapshotId(), made);
      copy.fromSnapshot(snapshot);
      sourceBytes = snapshot.sizeBytes();
    } else if (source.hasVolume()) {
      Volume volume = volume(source.getVolume().getVolumeId(), made);
      copy.fromVolume(volume);
      sourceBytes = volume.sizeBytes();
    } else {
      throw ErrorKind.INVALID.error("volume_content_source names neither a snapshot nor a volume");
    }
    CapacityRange range = request.getCapacityRange();
    long bytes = made.map(Volume::sizeBytes).orElse(sourceBytes);
    if (range.getRequiredBytes() == 0 && bytes > 0) {
      copy.sizeBytes(Math.min(bytes, empty.limitBytes().orElse(bytes)));
    }
    return copy.build();
  }

  private Snapshot snapshot(String id, Optional<Volume> made) {
    required("volume_content_source.snapshot.snapshot_id", id);
    require(Capability.RESTORE, "restore snapshots");
    return made.map(copy -> Snapshot.builder(id, copy, Instant.EPOCH).sizeBytes(0).build())
        .or(() -> volumes.snapshots().find(driver.name(), id))
        .orElseThrow(() -> Calls.unknown("snapshot", id));
  }

  private Volume volume(String id, Optional<Volume> made) {
    required("volume_content_source.volume.volume_id", id);
    require(Capability.CLONE, "clone volumes");
    return made.map(copy -> copy.toBuilder().handle(id).name(id).sizeBytes(0).build())
        .or(() -> volumes.find(driver.name(), id))
        .orElseThrow(() -> Calls.unknown("volume", id));
  }

  private void require(Capability capability, String ability) {
    if (!driver.can(capability)) {
      throw ErrorKind.UNSUPPORTED.error(
          "volume_content_source: %s cannot %s", driver.name(), ability);
    }
  }
}
