package io.davit.api;

/** How a user's {@code fsGroup} applies to a plugin's volumes. */
public enum FsGroupPolicy {
  /** It is ignored. */
  NONE,
  /** The files are given to the group, by the runtime or by kubelet. */
  OWNERSHIP,
  /** It reaches the plugin as {@link StageRequest#fsGroup}. */
  MOUNT_OPTION
}
