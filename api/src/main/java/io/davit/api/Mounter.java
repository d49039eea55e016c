package io.davit.api;

/**
 * Makes a volume usable on this node. A volume is staged once; the runtime binds it to each target,
 * and unmounts it.
 */
public interface Mounter {
  /** Checks a volume's attributes without contacting anything. */
  default void validate(Volume volume) {}

  /** Mounts the volume at the staging path, or names the device or directory that holds it. */
  Staged stage(StageRequest request);

  /** Releases what {@link #stage} set up besides the mount. Also called when staging has failed. */
  default void unstage(UnstageRequest request) {}
}
