package io.davit.api;

/**
 * A volume to create from a snapshot of the same plugin. The runtime has checked that it has the
 * snapshot's volume mode and file system, and at least its size.
 */
public interface RestoreRequest extends ProvisionRequest {
  /** Returns the snapshot, with the Secret that reaches it. */
  SnapshotRequest source();
}
