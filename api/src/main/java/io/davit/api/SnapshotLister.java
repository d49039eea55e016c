package io.davit.api;

import java.util.List;
import java.util.Optional;

/**
 * Reports a back end's snapshots, so that {@code davit audit} can find leaked and lost ones, and an
 * administrator can import one by its handle. Its methods change nothing, and may run beside any
 * other call. The {@linkplain io.davit.api package's description} has the rules that hold for every
 * error.
 */
public interface SnapshotLister {
  /**
   * Returns the snapshots that this installation took where the class points, including those whose
   * source is gone. One that is half made is listed {@linkplain ListedVolume#withDamage with its
   * damage}. Each has the name that {@link TakeSnapshotRequest#name} gave.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be seen, or any
   *     other kind, as in {@link Lister#list}
   */
  List<ListedVolume> listSnapshots(ListRequest request);

  /**
   * Returns whether the back end has the whole snapshot.
   *
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be seen, or any
   *     other kind, as in {@link Lister#exists}
   */
  boolean snapshotExists(SnapshotRequest request);

  /**
   * Describes the whole snapshot that has this handle where the class points, whichever
   * installation took it. Its source needs the handle, the volume mode, the file system, and the
   * attributes that a restore and a delete use; Davit adds the class's Secret references.
   *
   * @return empty if there is none, or the text is not the handle of a snapshot
   * @throws StorageException {@link ErrorKind#UNAVAILABLE} if the back end cannot be seen: never
   *     return empty instead. After any kind Davit goes on to the plugin's other classes, and
   *     reports the error if none of them has the snapshot.
   */
  Optional<Snapshot> findSnapshot(FindSnapshotRequest request);
}
