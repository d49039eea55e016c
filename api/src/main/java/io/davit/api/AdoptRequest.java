package io.davit.api;

import java.util.Optional;

/** An in-tree volume that is about to become one of this plugin's. */
public interface AdoptRequest extends VolumeRequest {
  /** Returns the parameters of the class that made it; empty if that is gone or there was none. */
  Optional<Parameters> parameters();
}
