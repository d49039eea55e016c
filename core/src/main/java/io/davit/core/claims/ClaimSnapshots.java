package io.davit.core.claims;

import io.davit.api.ObjectRef;
import io.davit.api.Snapshot;

/**
 * The snapshots of claims. A snapshot is in its claim's namespace, and outlives the claim. In a
 * catalog, calls wait for a copy however long it takes, and repeating one goes on where it was. To
 * restore into a new claim, see {@link ClaimSpec.Builder#fromSnapshot}.
 *
 * <p>Davit implements this interface, which may gain default methods.
 */
public interface ClaimSnapshots {
  /**
   * Takes a snapshot that is named after the claim and the time, or finishes such a one that was
   * cut short.
   */
  SnapshotInfo take(ObjectRef claim);

  /**
   * Takes a snapshot, or returns the one of this claim that has the name. It has its plugin's
   * default snapshot class, if there is one.
   *
   * @throws InputException if it is refused, as for a plugin without snapshots; nothing has changed
   */
  SnapshotInfo take(ObjectRef claim, String name);

  /** Returns a view that takes snapshots of this snapshot class, in place of the default one. */
  ClaimSnapshots withClass(String className);

  /** Returns the snapshot of a VolumeSnapshot, or fails with why it cannot be restored. */
  Snapshot snapshot(ObjectRef snapshot);

  /**
   * Puts a claim that is not mounted back to one of its snapshots. It keeps its UID and size, and
   * gets a new volume. The old one, with all that was written since, follows its reclaim policy.
   *
   * @throws InputException if it is refused; nothing has changed
   */
  ClaimInfo restore(ObjectRef claim, String snapshot);

  /**
   * Deletes a snapshot, or removes what an unfinished one has made. Under the deletion policy
   * Retain its data stays, as a snapshot with a new name.
   */
  void delete(ObjectRef snapshot);

  /** Drops the record of a snapshot, without contacting its back end. */
  void forget(ObjectRef snapshot);

  /** Deletes a snapshot class. Its snapshots keep their policy and their Secret. */
  void deleteClass(String name);
}
