package io.davit.core.internal.audit;

import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.local.LocalPlugin;
import java.util.List;
import java.util.Optional;

/**
 * What a catalog or a cluster records at one moment. Read the unfinished work before the volumes,
 * so that work which ends in between is seen as one or the other.
 *
 * @param places a request for each class, which says where to look
 */
public record Inventory(List<VolumeSpec> places, List<Work> unfinished, List<Entry> volumes) {
  /**
   * A volume that is being made or abandoned, and whose handle is not recorded.
   *
   * @param provisioner empty if the record cannot be read
   */
  public record Work(String name, Optional<String> provisioner) {}

  /**
   * A recorded volume.
   *
   * @param leaving whether its data may be being deleted
   * @param madeHere whether this very home provisioned it
   */
  public record Entry(Volume volume, String className, boolean leaving, boolean madeHere) {
    /** Returns whether its plugin would look on this machine for what may be on another. */
    boolean onAnotherDisk() {
      return !madeHere
          && (volume.node().isPresent() || volume.driver().equals(LocalPlugin.ID + ".davit.io"));
    }
  }
}
