package io.davit.core.internal.volumes;

import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.internal.lifecycle.VolumeRecord;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What the runtime alone knows about a volume. Its caller answers for the rest. */
record HomeVolumeRecord(Volume volume, AttachmentRecords attachments) implements VolumeRecord {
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
