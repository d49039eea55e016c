package io.davit.core.claims;

import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.SecretData;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import java.util.List;
import java.util.Optional;

/**
 * Volumes that the catalog keeps for a caller with no claims, such as a CSI server. No claim ever
 * binds to one that is made here. The other calls reach every volume of the catalog. Each call can
 * be repeated, and its notices go to the log.
 *
 * <p>Davit implements this interface, which may gain default methods.
 */
public interface UnclaimedVolumes {
  /**
   * Creates a volume, or returns the one that has this name. If that one does not meet the request,
   * the error is {@link ErrorKind#ALREADY_EXISTS}.
   *
   * <p>The catalog reserves a group id if the plugin needs one. It counts those by class, and
   * requests that name no class share one if their parameters are equal.
   *
   * <p>A copy is made from the catalog's record of the source that has the given handle. A source
   * that is not in the catalog, or is being deleted, is {@link ErrorKind#NOT_FOUND}.
   *
   * @throws io.davit.api.CopyInProgressException if a restore or a clone has not ended; call this
   *     again soon
   */
  Volume provision(VolumeSpec spec);

  /** Returns the volume with this handle. The plugin is given by its id or its driver name. */
  Optional<Volume> find(String plugin, String handle);

  /** Returns the volume with this name, whichever plugin has it. */
  Optional<Volume> findByName(String name);

  /** Returns the handle of the snapshot that a volume was restored from, even if that has gone. */
  Optional<String> restoredFrom(Volume volume);

  /** Returns the handle of the volume that a volume was cloned from, even if that has gone. */
  Optional<String> clonedFrom(Volume volume);

  /**
   * Returns the full record of a volume that a client has described by its driver, its handle and
   * any of its attributes. A record whose attributes point to other data is {@link
   * ErrorKind#ALREADY_EXISTS}.
   */
  Optional<Volume> recordOf(Volume described);

  /**
   * Returns a page of the volumes that a plugin has provisioned, in the order of their names.
   *
   * @param afterName the last name of the page before, or {@code ""} for the first page
   * @param limit the most volumes to return
   */
  List<Volume> list(String plugin, String afterName, int limit);

  /** Grows a volume on its back end to at least this size, and its claim with it if it has one. */
  Expansion expand(String name, long sizeBytes);

  /**
   * Deletes a volume, and its data if this installation made it. One that is claimed, attached or
   * mounted here is {@link ErrorKind#IN_USE}. This also removes what an unfinished provision of the
   * name has left.
   */
  void delete(String name);

  /** Returns the calls that attach volumes to nodes, and keep a record of it. */
  Attachments attachments();

  /** Returns the calls for snapshots, with this view's Secret. */
  UnclaimedSnapshots snapshots();

  /** Returns a view whose calls use this Secret in place of the one that the volume names. */
  UnclaimedVolumes withSecret(SecretData secret);
}
