package io.davit.api;

/** The steps for which a volume can name a Secret. */
public enum SecretUse {
  /** Provision, abandon, delete and list, and all work on snapshots and clones. */
  PROVISION,
  /** Growth on the back end. Without one of its own it uses the Secret for {@link #PROVISION}. */
  EXPAND,
  /** Attach and detach. */
  ATTACH,
  /** Staging on a node. */
  MOUNT
}
