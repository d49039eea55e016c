package io.davit.core;

import io.davit.api.ErrorKind;
import io.davit.api.Topology;
import io.davit.api.Volume;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * The single steps of using a volume on this node. They need no catalog: the runtime keeps a record
 * of each staged volume in its home. Davit implements this interface, which may gain default
 * methods.
 */
public interface Node {
  /** Returns how a plugin's back end knows this node. */
  NodeId id(String plugin);

  /**
   * Returns where this node is for a plugin: what its {@link io.davit.api.NodeLocator} says, and
   * the segment {@code topology.davit.io/node} if it is node-local. Empty for any other plugin.
   */
  default Optional<Topology> topology(String plugin) {
    return Optional.empty();
  }

  /**
   * Makes a volume usable through a staging path. It formats a blank device, grows a file system
   * that is smaller than its device, and repairs a dead mount. A volume may be staged at several
   * paths, which share one mount at one of them.
   */
  void stage(Volume volume, Path stagingPath, MountOptions options);

  /**
   * Binds a staged volume to a target, which is created: a directory, or a file for a raw device. A
   * target that holds something else is {@link ErrorKind#ALREADY_EXISTS}. A dead staged mount is
   * repaired first, and stays staged if that fails.
   */
  void publish(Volume volume, Path stagingPath, Path target, MountOptions options);

  /** Unmounts and removes a target. Succeeds if it is gone. */
  void unpublish(String plugin, String handle, Path target);

  /**
   * Undoes {@link #stage}. The volume's last staging path is refused while a target is still bound.
   * Succeeds if nothing is staged.
   */
  void unstage(String plugin, String handle, Path stagingPath);

  /**
   * Makes a staged device and its file system as large as the back end's volume, and returns that
   * size. A volume that is not staged here is {@link ErrorKind#NOT_FOUND}.
   */
  long expand(String plugin, String handle);

  /**
   * Returns the usage at a target or staging path of the volume; {@link ErrorKind#NOT_FOUND}
   * elsewhere. It waits only briefly for a large volume to be {@linkplain Usage#isMeasured
   * measured}.
   */
  Usage usage(String plugin, String handle, Path path);

  /** Returns {@link Usage#problem} alone, which needs no measuring. */
  default Optional<String> problem(String plugin, String handle, Path path) {
    return usage(plugin, handle, path).problem();
  }

  /**
   * Looks at every volume that is mounted on this node, and changes nothing. It returns within
   * about five seconds, however many mounts hang. A volume that was mounted only before a reboot is
   * left out. Keep this object for the next look: it remembers which mounts hang.
   */
  default List<MountHealth> health() {
    throw NotImplemented.by(this, "health");
  }

  /**
   * Stages a {@linkplain MountHealth.State#DEAD dead} volume again, and binds its targets again. A
   * container that is running keeps the dead mount until it restarts.
   *
   * <p>It changes nothing for a mount that may come back by itself ({@link ErrorKind#UNAVAILABLE}),
   * a disk that a container still has mounted ({@link ErrorKind#IN_USE}), a volume that a move
   * holds ({@link ErrorKind#BUSY}), or one that is not mounted here ({@link ErrorKind#NOT_FOUND}).
   *
   * <p>It does not attach. A node that was cut off may have lost its volume to another, and not
   * every back end can fence. So if the plugin attaches, the call is {@link ErrorKind#IN_USE}
   * unless the caller confirms the attachment. A file system that was staged as ReadWriteMany needs
   * no confirmation.
   *
   * @param volume as it is now, since its servers may have moved
   * @param isStillAttached whether the volume is known to be attached to this node still. It is
   *     asked only if that matters, first of all and on the caller's thread.
   * @return false if the mount works, so that nothing was done
   */
  default boolean repair(Volume volume, BooleanSupplier isStillAttached) {
    throw NotImplemented.by(this, "repair");
  }

  /**
   * Connects the lost {@linkplain MountHealth#paths paths} of a staged volume again, without
   * disturbing its users. It fails if one stays lost.
   */
  default void restorePaths(String plugin, String handle) {
    throw NotImplemented.by(this, "restorePaths");
  }

  /** Returns the volumes that are staged here, each with its targets and its latest size. */
  List<StagedVolume> staged();

  /**
   * Returns a volume if it is staged here, reading only its own record. Its plugin must be loaded.
   */
  default Optional<StagedVolume> staged(String plugin, String handle) {
    throw NotImplemented.by(this, "staged");
  }

  /**
   * Returns a volume's targets on this node, first those that are mounted now. If the volume's
   * record was lost, it is written again from the mount table.
   */
  default List<Path> targets(Volume volume) {
    return staged().stream()
        .filter(staged -> staged.volume().handle().equals(volume.handle()))
        .flatMap(staged -> staged.targets().stream())
        .toList();
  }

  /** Like {@link Volumes#unmount}, but returns what it did, and gives no notice if nothing. */
  default Unmounted unmount(Path target) {
    throw NotImplemented.by(this, "unmount");
  }
}
