package io.davit.api.host;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** This node's mounts. The kernel's table is the truth, whatever a program's exit code. */
public interface Mounts {
  /** Returns the table, read until two reads agree. */
  List<MountEntry> table();

  /** Returns the topmost mount at exactly this path, which must be free of links. */
  default Optional<MountEntry> at(Path target) {
    return table().stream().filter(entry -> entry.target().equals(target)).reduce((a, b) -> b);
  }

  /**
   * Runs {@code mount}, then checks the table. After a failure nothing is mounted there.
   *
   * @throws MountFailedException if the program ran and the mount is not there
   */
  void mount(MountCall call);

  /** Unmounts, and checks the table. Succeeds if nothing is mounted there. */
  void unmount(Path target);
}
