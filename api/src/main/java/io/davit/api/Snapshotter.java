package io.davit.api;

/**
 * Takes and deletes snapshots. A snapshot outlives its source. If the back end cannot allow that,
 * {@link Provisioner#delete} refuses the source with {@link ErrorKind#IN_USE} while it has any. The
 * {@linkplain io.davit.api package's description} has the rules that hold for every error.
 */
public interface Snapshotter {
  /**
   * Takes the snapshot called {@code request.name()}, or finds the one that an earlier try took,
   * even if the source has gone since. It must show one point in time; {@link CopySource} has the
   * two ways to get that.
   *
   * <p>The call holds the source's lock. If the work takes longer than about ten seconds, do a part
   * of it or look at its progress, and throw {@link CopyInProgressException}. The next try may come
   * from another process.
   *
   * @throws StorageException {@link ErrorKind#UNSUPPORTED} if this volume can have no snapshots,
   *     {@link ErrorKind#IN_USE} if it cannot while it is in use, {@link ErrorKind#NOT_FOUND} if it
   *     is gone, or {@link ErrorKind#NO_ROOM} if space or snapshots have run out. Davit keeps the
   *     request or calls {@link #abandonSnapshot} after the same kinds as in {@link
   *     Provisioner#provision}.
   */
  Snapshot takeSnapshot(TakeSnapshotRequest request);

  /**
   * Stops and removes whatever an unfinished {@link #takeSnapshot} of this request began. Succeeds
   * if there is nothing, also when the source is gone.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be seen. After
   *     this and any other kind Davit keeps the request, and calls this method again.
   */
  void abandonSnapshot(TakeSnapshotRequest request);

  /**
   * Deletes a snapshot, and nothing of its source or of volumes that were restored from it.
   * Succeeds if it is gone. Davit has checked that no restore that it knows of still reads it.
   *
   * @throws StorageException {@link ErrorKind#INVALID} if the handle is not that of a snapshot,
   *     {@link ErrorKind#IN_USE} if something still needs it and nothing was removed, or {@link
   *     ErrorKind#UNAVAILABLE} if the back end cannot be seen, which must never pass for "gone".
   *     After any kind the snapshot stays on record, and a later try calls this method again.
   */
  void deleteSnapshot(SnapshotRequest request);
}
