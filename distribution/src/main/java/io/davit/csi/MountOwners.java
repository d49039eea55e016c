package io.davit.csi;

import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Those whose volumes a node has mounted. Its methods may wait for a server, and may throw. */
interface MountOwners {
  /** For a CSI client that has neither claims nor events. */
  MountOwners NONE =
      new MountOwners() {
        @Override
        public Optional<ObjectRef> claimOf(String volume) {
          return Optional.empty();
        }

        @Override
        public boolean confirmAttached(Volume volume) {
          return false;
        }

        @Override
        public void tell(String volume, Notice notice) {}
      };

  /** The reasons of the events. */
  enum Reason {
    MOUNT_DEAD("MountDead", true),
    MOUNT_REPAIRED("MountRepaired", true),
    MOUNT_REPAIR_FAILED("MountRepairFailed", true),
    MOUNT_UNAVAILABLE("MountUnavailable", true),
    MOUNT_AVAILABLE("MountAvailable", false),
    PATH_LOST("PathLost", true),
    PATH_RESTORE_FAILED("PathRestoreFailed", true),
    PATHS_RESTORED("PathsRestored", false);

    final String word;
    final boolean isWarning;

    Reason(String word, boolean isWarning) {
      this.word = word;
      this.isWarning = isWarning;
    }
  }

  /**
   * What has happened to a volume on this node, in words that a tenant may read.
   *
   * @param targets all that it has here
   * @param stale those whose users hold the dead mount
   */
  record Notice(Reason reason, String text, List<Path> targets, List<Path> stale) {}

  Optional<ObjectRef> claimOf(String volume);

  /** Returns true only if the volume is known to be attached to this node still. */
  boolean confirmAttached(Volume volume);

  void tell(String volume, Notice notice);
}
