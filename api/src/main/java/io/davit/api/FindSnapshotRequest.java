package io.davit.api;

/** A snapshot to look for, by its handle alone, where a class points. */
public interface FindSnapshotRequest extends ListRequest {
  /** Returns the handle as somebody wrote it, which may be any text. */
  String handle();
}
