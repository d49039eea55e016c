package io.davit.core;

import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import java.util.List;
import java.util.Optional;

/**
 * The operations on snapshots, with the deadline, Secret and notices of the view that returned
 * them. To restore one, provision {@link VolumeSpec.Builder#fromSnapshot from it}. Davit implements
 * this interface, which may gain default methods.
 */
public interface Snapshots {
  /** Checks that the volume's plugin has snapshots, changing and contacting nothing. */
  void validate(Volume source);

  /**
   * Takes a snapshot, or returns the one that has this name. The home keeps a record of it until it
   * is deleted. After a failure, call this again or call {@link #abandon(String)}; a final failure
   * has abandoned it already.
   *
   * @param name 1 to 253 bytes; one that a snapshot of another volume has is {@link
   *     ErrorKind#ALREADY_EXISTS}
   * @throws CopyInProgressException if the copy outlasts the deadline; call this again to go on
   */
  Snapshot take(Volume source, String name);

  /**
   * Makes one try at a snapshot, for a caller that has stored the intent itself. That caller keeps
   * the source from being deleted until the snapshot is taken or abandoned.
   *
   * @param name one that no snapshot has ever had, such as "snapshot-" and a new UUID. It has at
   *     most 63 of a-z, 0-9 and '-'.
   * @throws CopyInProgressException if the copy has not ended; call this again soon
   */
  Snapshot take(Volume source, String name, Intent intent);

  /**
   * Removes whatever an unfinished {@link #take(Volume, String)} has made. A finished one stays.
   */
  void abandon(String name);

  /** Removes what tries under this intent have made. The caller never handed the snapshot out. */
  void abandon(Volume source, String name, Intent intent);

  /** Deletes a snapshot, unless a restore of this home is reading it. The caller must own it. */
  void delete(Snapshot snapshot);

  /** Returns the finished snapshot that {@link #take(Volume, String)} has recorded by this name. */
  Optional<Snapshot> find(String name);

  /** Returns all that {@link #find} would, by name. It reads only the home. */
  List<Snapshot> list();

  /** Returns the names of the snapshots that were begun, and neither finished nor abandoned. */
  List<String> unfinished();

  /** Returns what this installation has taken where a class points. The spec's name is not used. */
  List<ListedVolume> listOnBackEnd(VolumeSpec spec);

  /** Looks for a snapshot where a class points, to import it. The spec's name is not used. */
  Optional<Snapshot> findOnBackEnd(VolumeSpec spec, String handle);

  /** Returns whether the back end still has a snapshot. */
  boolean exists(Snapshot snapshot);
}
