package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** This node's mounts. The kernel's table is the truth, whatever a program's exit code. */
public interface Mounts {
  /**
   * Returns the table as it is now. A mount is never missed because another one changes.
   *
   * @throws StorageException {@link ErrorKind#BUSY} if it keeps changing, before Linux 5.8
   */
  List<MountEntry> table();

  /**
   * Returns the topmost mount at exactly this path, which must be free of links.
   *
   * @throws StorageException as {@link #table} does
   */
  default Optional<MountEntry> at(Path target) {
    return table().stream().filter(entry -> entry.target().equals(target)).reduce((a, b) -> b);
  }

  /**
   * Runs {@code mount}, then checks the table.
   *
   * @throws MountFailedException of kind {@link ErrorKind#FAILED}, if the program ran and the mount
   *     is not there. Its output may show a better kind, such as a refused password.
   * @throws StorageException {@link ErrorKind#ALREADY_EXISTS} if something is mounted there
   *     already, or {@link ErrorKind#OUTCOME_UNKNOWN} if the program was killed, so that the mount
   *     may still appear; otherwise as {@link Commands#run} does
   */
  void mount(MountCall call);

  /**
   * Unmounts, and checks the table. Succeeds if nothing is mounted there.
   *
   * @throws StorageException {@link ErrorKind#IN_USE} if a program uses the mount, or {@link
   *     ErrorKind#FAILED} if it stays for another reason; otherwise as {@link Commands#run} does
   */
  void unmount(Path target);
}
