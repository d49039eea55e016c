package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Volumes;
import io.davit.core.internal.node.VolumeMounts;
import java.util.function.Consumer;

/** The second step of growth, for a volume whose back end has asked for it. */
public final class NodeGrowth {
  private NodeGrowth() {}

  /** Grows what is mounted here. A volume that is not mounted catches up at its next mount. */
  public static void growIfMounted(Volumes view, Volume volume, Consumer<String> notices) {
    try {
      if (!tryToGrow(view, volume)) {
        notices.accept("it is not mounted here; the new space is usable from its next mount");
      }
    } catch (StorageException failure) {
      throw failure.in("the volume has grown, but not yet what is mounted here");
    }
  }

  /** Returns false if the volume is not mounted here. */
  private static boolean tryToGrow(Volumes view, Volume volume) {
    VolumeMounts mounts = VolumeMounts.of(view);
    mounts.recover(volume);
    if (!mounts.isStaged(volume)) {
      return false;
    }
    try {
      view.node().expand(volume.driver(), volume.handle());
      return true;
    } catch (StorageException failure) {
      // It may have been unmounted since the first look.
      if (failure.kind() == ErrorKind.NOT_FOUND && !mounts.isStaged(volume)) {
        return false;
      }
      throw failure;
    }
  }
}
