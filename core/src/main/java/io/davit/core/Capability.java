package io.davit.core;

/** Something that a plugin can do. */
public enum Capability {
  PROVISION,
  EXPAND,
  ATTACH,
  MOUNT,
  EXPAND_ON_NODE,
  LIST,
  READ_SOURCE,
  SNAPSHOT,
  RESTORE,
  CLONE,
  LIST_SNAPSHOTS,
  REPORT_CAPACITY,
  REPORT_USAGE,
  LOCATE_NODE,
  KEEP_PATHS
}
