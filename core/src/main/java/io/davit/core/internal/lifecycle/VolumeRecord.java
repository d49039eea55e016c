package io.davit.core.internal.lifecycle;

import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** What one store knows about a volume that is to be deleted. */
public interface VolumeRecord {
  default String name() {
    return volume().name();
  }

  Volume volume();

  /** Returns whether this installation made the volume, or has been told to treat it so. */
  boolean isOwned();

  /** Returns the claim that still needs it. */
  Optional<ObjectRef> claim();

  /** Returns the other volume objects that have its plugin and handle, and so its data. */
  List<String> twins();

  /** Returns the copies that still need it, such as "snapshot default/nightly". */
  List<String> copies();

  /** Returns the nodes to which it is attached. */
  List<String> attachedNodes();

  /** Returns where it is mounted on this machine. */
  List<Path> mounts();

  /**
   * Runs a check, and unless that throws records that the delete has begun. A store that binds
   * claims itself does both in one step, so that no claim takes the volume in between.
   */
  default void markDeleting(Runnable check) {
    check.run();
  }

  /** Takes that mark back, after a refusal that has touched no data. */
  default void unmarkDeleting() {}
}
