package io.davit.core.claims;

/** A VolumeSnapshotClass. */
public interface SnapshotClassInfo extends ObjectInfo {
  String driver();

  /** Returns what becomes of a new snapshot's data when its VolumeSnapshot is deleted. */
  ReclaimPolicy deletionPolicy();

  /** Returns whether it is marked as the default class of its driver. */
  boolean isDefault();
}
