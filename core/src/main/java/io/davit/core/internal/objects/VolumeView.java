package io.davit.core.internal.objects;

import io.davit.api.AccessMode;
import io.davit.api.ObjectRef;
import io.davit.api.VolumeMode;
import io.davit.core.claims.ReclaimPolicy;
import io.davit.core.claims.VolumeInfo;
import java.util.Optional;
import java.util.Set;

/** Shows a volume to a host. */
public final class VolumeView extends ObjectView implements VolumeInfo {
  private final VolumeObject volume;
  private final boolean owned;

  public VolumeView(VolumeObject volume, boolean owned) {
    super(volume.json());
    this.volume = volume;
    this.owned = owned;
  }

  @Override
  public VolumeInfo.Phase phase() {
    return constant(VolumeInfo.Phase.class, volume.phase());
  }

  @Override
  public boolean isBeingDeleted() {
    return volume.isBeingDeleted();
  }

  @Override
  public Optional<ObjectRef> claim() {
    return volume.claim();
  }

  @Override
  public Optional<String> className() {
    return Optional.of(volume.className()).filter(name -> !name.isEmpty());
  }

  @Override
  public long sizeBytes() {
    return volume.capacityBytes();
  }

  @Override
  public Set<AccessMode> accessModes() {
    return volume.accessModes();
  }

  @Override
  public VolumeMode volumeMode() {
    return volume.volumeMode();
  }

  @Override
  public ReclaimPolicy reclaimPolicy() {
    return constant(ReclaimPolicy.class, volume.reclaimPolicy());
  }

  @Override
  public boolean isOwned() {
    return owned;
  }
}
