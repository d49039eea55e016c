package io.davit.core.claims;

import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import java.util.List;
import java.util.Optional;

/**
 * Snapshots that the catalog keeps for a caller with no claims, such as a CSI server. A plugin is
 * given by its id or its driver name. To restore one, {@linkplain UnclaimedVolumes#provision
 * provision} from it.
 *
 * <p>Davit implements this interface, which may gain default methods.
 */
public interface UnclaimedSnapshots {
  /**
   * Makes one try at a snapshot of a volume of the catalog, or returns the one that has this name.
   * If that one is of another volume, the error is {@link ErrorKind#ALREADY_EXISTS}. A source that
   * is gone or being deleted is {@link ErrorKind#NOT_FOUND}.
   *
   * @param name any text; each plugin has names of its own
   * @throws io.davit.api.CopyInProgressException if the copy has not ended; call this again soon
   */
  Snapshot take(Volume source, String name);

  /** Returns the snapshot with this handle, even if it is a claim's. */
  Optional<Snapshot> find(String plugin, String handle);

  /**
   * Returns a page of a plugin's finished snapshots, in the order of their handles.
   *
   * @param afterHandle the last handle of the page before, or {@code ""} for the first page
   */
  List<Snapshot> list(String plugin, String afterHandle, int limit);

  /** Like {@link #list}, for the snapshots of the volume with this handle, which may be gone. */
  List<Snapshot> listOf(String plugin, String sourceHandle, String afterHandle, int limit);

  /**
   * Deletes the snapshot with this handle, if there is one. One that is being restored, or that
   * {@link #take} did not make, is {@link ErrorKind#IN_USE}.
   */
  void delete(String plugin, String handle);

  /** Deletes the snapshot that {@link #take} has begun under this name, finished or not. */
  void deleteByName(String plugin, String name);
}
