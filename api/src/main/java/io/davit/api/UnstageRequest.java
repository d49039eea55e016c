package io.davit.api;

import java.nio.file.Path;
import java.util.Optional;

/** A volume that has no user left on this node. */
public interface UnstageRequest extends Request {
  /** Returns the volume as it was staged; empty if the node's record was lost. */
  Optional<Volume> volume();

  /** Returns the device that backed it, from the record or the mount table. It may be stale. */
  Optional<Path> device();
}
