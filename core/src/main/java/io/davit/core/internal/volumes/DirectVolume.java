package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.ProvisionedVolume;
import java.util.Optional;

/** What a {@link FileIntent} said when it was read. */
record DirectVolume(
    String name,
    String pluginId,
    ProvisionedVolume.State state,
    Optional<Volume> recorded,
    Optional<StorageException> damage)
    implements ProvisionedVolume {
  @Override
  public Volume volume() {
    return recorded.orElseThrow(this::whyNot);
  }

  @Override
  public String toString() {
    return name + " (" + pluginId + ", " + state + ")";
  }

  private StorageException whyNot() {
    if (damage.isPresent()) {
      return damage.get().in("volume " + name);
    }
    return state == State.UNFINISHED
        ? ErrorKind.BUSY.error(
            "provisioning of volume %s is unfinished: provision it again, or abandon it", name)
        : ErrorKind.UNSUPPORTED.error(
            "volume %s exists, but release 0.1.0 stored no description of it: provision it again with the same request, which returns it and records it",
            name);
  }
}
