package io.davit.api;

/**
 * Creates volumes as copies of others. The plugin's {@link Provisioner} checks the class, and later
 * abandons or deletes the volume like any other. The {@linkplain io.davit.api package's
 * description} has the rules that hold for every error.
 */
public interface Cloner {
  /**
   * Creates the volume called {@code request.name()} with the source's content at one point in
   * time, or finds the one that an earlier try made. {@link CopySource} has the two ways to get one
   * point in time. The rest is as in {@link Restorer#restore}.
   *
   * @throws StorageException {@link ErrorKind#NOT_FOUND} if the source is gone, {@link
   *     ErrorKind#IN_USE} if it cannot be copied while it is in use, {@link ErrorKind#UNSUPPORTED}
   *     if it cannot be copied to where the class points, or {@link ErrorKind#ALREADY_EXISTS} if a
   *     volume of this name is no copy of it. These and all other kinds have the same effects as in
   *     {@link Provisioner#provision}.
   */
  ProvisionResult cloneVolume(CloneRequest request);

  /**
   * Releases what an unfinished {@link #cloneVolume} holds on the source's side, such as a
   * temporary snapshot. {@link Provisioner#abandon} follows, and removes the new volume.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be seen. After
   *     this and any other kind Davit keeps the request, and calls this method again.
   */
  default void abandonClone(CloneRequest request) {}
}
