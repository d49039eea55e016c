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
      VolumeMounts.of(view).recover(volume);
      view.node().expand(volume.driver(), volume.handle());
    } catch (StorageException failure) {
      if (failure.kind() != ErrorKind.NOT_FOUND) {
        throw failure.in("the volume has grown, but not yet what is mounted here");
      }
      notices.accept("it is not mounted here; the new space is usable from its next mount");
    }
  }
}
