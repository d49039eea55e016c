package io.davit.core;

import java.nio.file.Path;
import java.util.Optional;

/** What an unmount did. Davit implements this interface, which may gain default methods. */
public interface Unmounted {
  /** Returns whether a volume was mounted there. */
  boolean wasMounted();

  /**
   * Returns the target that was released, by the path it was mounted at; the caller may have named
   * a link to it, or its path after a rename. A target that a reboot had already unmounted counts.
   * Empty if the path was no target.
   */
  Optional<Path> target();
}
