package io.davit.core.internal.volumes;

import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.lifecycle.VolumeRecord;
import io.davit.core.internal.node.CopyHolds;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What the runtime alone knows about a volume. Its caller answers for the rest. */
record HomeVolumeRecord(PluginCall call, Volume volume, AttachmentRecords attachments)
    implements VolumeRecord {
  /** Always true: the caller of {@link io.davit.core.Volumes#delete} vouches for ownership. */
  @Override
  public boolean isOwned() {
    return true;
  }

  @Override
  public Optional<ObjectRef> claim() {
    return Optional.empty();
  }

  @Override
  public List<String> twins() {
    return List.of();
  }

  /** A key that goes with the volume would leave its snapshots out of reach. */
  @Override
  public List<String> copies() {
    String id = Copies.idOf(volume);
    List<String> copies =
        new ArrayList<>(new CopyHolds(call.host().home()).on(CopyHolds.Against.DELETING, id));
    if (InlineKeys.ownSecretOf(call, volume).isPresent()) {
      SnapshotFile.all(call.host()).stream()
          .flatMap(file -> file.recorded().stream())
          .filter(snapshot -> Copies.idOf(snapshot.source()).equals(id))
          .forEach(snapshot -> copies.add("snapshot " + snapshot.name() + ", which uses its key"));
    }
    return copies;
  }

  @Override
  public List<String> attachedNodes() {
    return attachments.nodesOf(volume.handle());
  }

  /** Empty, because {@code MountOperations.whileUnused} has already checked the mount table. */
  @Override
  public List<Path> mounts() {
    return List.of();
  }
}
