package io.davit.core.claims;

import io.davit.api.DevicePaths;
import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.Usage;
import java.nio.file.Path;
import java.util.Optional;

/**
 * A mount on this node, with its {@link #problem} if it does not work. Davit implements this
 * interface, which may gain default methods.
 */
public interface MountInfo {
  Path target();

  Volume volume();

  /** Returns its volume's claim, if the catalog has one. */
  Optional<ObjectRef> claim();

  boolean isReadOnly();

  /** Returns how full it is, if it works and was measured. */
  Optional<Usage> usage();

  /** Returns why it does not work, or could not be checked. */
  Optional<String> problem();

  /** Returns the paths to its disk, if its plugin has paths and could tell. */
  Optional<DevicePaths> paths();
}
