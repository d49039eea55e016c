package io.davit.csi;

import io.davit.api.PluginInfo;
import io.davit.api.Volume;
import java.nio.file.Path;

/** Where a client needs more of the Node service than the specification asks. */
interface ClientQuirks {
  ClientQuirks NONE = new ClientQuirks() {};

  /** Returns whether a reader's access mode may stand for a writer's. */
  default boolean mayMeanWriting(Volume volume, Access access) {
    return false;
  }

  /** Returns the path at which the volume was published, for one that is asked about. */
  default Path published(Path asked) {
    return asked;
  }

  default void afterUnpublish(Path target, PluginInfo plugin) {}
}
