package io.davit.api;

import java.nio.file.Path;
import java.util.Optional;

/**
 * The volume that a snapshot or a clone reads. A copy must show one point in time, so cut it in one
 * step {@linkplain #whileFrozen while it is frozen}, or else {@linkplain #excludeWriters keep
 * writers out} until it ends.
 */
public interface CopySource extends VolumeRequest {
  /**
   * Runs a step that takes a moment, such as a reflink, while the volume's file system is flushed
   * and frozen. It is thawed afterwards, even if this process is killed.
   *
   * <p>Davit can freeze only a file system on a device that this machine has mounted. For any other
   * volume it just runs the step, so the step must be atomic by itself. What it throws passes
   * unchanged.
   *
   * @throws StorageException {@link ErrorKind#FAILED} if the file system cannot be frozen. The step
   *     has then not begun.
   */
  void whileFrozen(Runnable cut);

  /**
   * Makes sure that nothing writes to the volume. Call it in every try of a copy that is not
   * atomic, before you copy or finish. This home then refuses to mount the volume for writing,
   * until the copy has ended or is abandoned.
   *
   * <p>Davit knows this home's mounts and attachments, and in a cluster the pods. If the back end
   * can tell of other writers or keep them out, do that too.
   *
   * @throws StorageException {@link ErrorKind#IN_USE}, naming the writer. Let it pass: Davit then
   *     abandons what has been copied so far.
   */
  void excludeWriters();

  /**
   * Returns where this home has staged the volume, if it has. A directory's bind there is writable
   * even for readers, and {@link #excludeWriters} answers for its users. So leave that one out if
   * you look for writers in the mount table.
   */
  Optional<Path> stagingPath();
}
