package io.davit.api;

import java.util.Optional;

/** A snapshot to take of {@link #volume}. */
public interface TakeSnapshotRequest extends CopySource {
  /**
   * Returns the key of this snapshot: every retry has the same, and no other snapshot has ever had
   * it. It has 1 to 63 of a-z, 0-9 and '-', and starts with a letter or a digit.
   */
  String name();

  /**
   * Stores a choice durably, for retries and {@link Snapshotter#abandonSnapshot}.
   *
   * @throws StorageException as {@link ProvisionRequest#remember} does
   */
  void remember(String key, String value);

  /** Returns what this or an earlier try stored. */
  Optional<String> recall(String key);
}
