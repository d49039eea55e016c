package io.davit.api;

/** A call about a snapshot that exists. Its Secret is the one that provisioned the source. */
public interface SnapshotRequest extends Request {
  Snapshot snapshot();
}
