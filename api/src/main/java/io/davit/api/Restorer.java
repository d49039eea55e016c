package io.davit.api;

/**
 * Creates volumes from snapshots. The plugin's {@link Provisioner} checks the class, and later
 * abandons or deletes the volume like any other. The {@linkplain io.davit.api package's
 * description} has the rules that hold for every error.
 */
public interface Restorer {
  /**
   * Creates the volume called {@code request.name()} with the snapshot's content, or finds the one
   * that an earlier try made, even if the snapshot has gone since. Return it only when it is whole,
   * and no longer needs the snapshot. Give it the requested size; Davit grows its file system at
   * the first mount.
   *
   * <p>If the work takes longer than about ten seconds, do a part of it or look at its progress,
   * and throw {@link CopyInProgressException}. The next try may come from another process.
   *
   * @throws StorageException {@link ErrorKind#NOT_FOUND} if the snapshot is gone, {@link
   *     ErrorKind#UNSUPPORTED} if it cannot be brought to where the class points, or {@link
   *     ErrorKind#ALREADY_EXISTS} if a volume of this name is no copy of it. These and all other
   *     kinds have the same effects as in {@link Provisioner#provision}.
   */
  ProvisionResult restore(RestoreRequest request);

  /**
   * Releases what an unfinished {@link #restore} holds on the snapshot's side, if anything. {@link
   * Provisioner#abandon} follows, and removes the new volume.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be seen. After
   *     this and any other kind Davit keeps the request, and calls this method again.
   */
  default void abandonRestore(RestoreRequest request) {}
}
