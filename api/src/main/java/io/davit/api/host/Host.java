package io.davit.api.host;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The machine and installation that a plugin runs in. */
public interface Host {
  String nodeName();

  /**
   * Returns 12 hex digits that mark what this home or cluster makes on a back end.
   *
   * @throws StorageException of a kind that {@link HostFiles#failure} gives, if the id cannot be
   *     read from the home or stored there
   */
  String installationId();

  /** Returns the namespace for Davit's own objects, which tenants cannot write. */
  String namespace();

  /**
   * Returns a lasting directory for this plugin alone, which only its owner can enter.
   *
   * @throws StorageException of a kind that {@link HostFiles#failure} gives, if it cannot be
   *     created
   */
  Path directory();

  /** Returns whether this process may mount file systems. */
  boolean privileged();

  /**
   * Returns the directories below which a class or a volume may name a place on this machine. The
   * list may be empty, which allows none; without a list, all are allowed. A plugin that takes a
   * path checks it against these, and again with its links resolved before each use.
   */
  default Optional<List<Path>> localRoots() {
    return Optional.empty();
  }

  /**
   * Replaces a file below {@link #directory} in one step that survives a power cut. Missing parents
   * are created, and only the owner can read it. {@link HostFiles} writes elsewhere too.
   *
   * @throws StorageException {@link ErrorKind#INVALID} if the file is outside the directory;
   *     otherwise as {@link HostFiles#write} does
   */
  void writeFile(Path file, byte[] content);
}
