package io.davit.core.internal.calls;

import io.davit.api.AccessMode;
import io.davit.api.Volume;
import java.util.Set;

/** The rule for volumes that nobody may write. */
public final class ReadOnly {
  private ReadOnly() {}

  /** Returns whether no user of the volume may write. */
  public static boolean isReadOnly(Volume volume) {
    return volume.readOnly()
        || volume.accessModes().equals(Set.of(AccessMode.READ_ONLY_MANY))
        || UserMountOptions.split(volume.mountOptions()).contains("ro");
  }
}
