package io.davit.core.internal.local;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import io.davit.api.host.Mounts;
import jakarta.inject.Inject;
import java.nio.file.Files;
import java.nio.file.Path;
import org.slf4j.LoggerFactory;

/**
 * Tells a disk that holds the volumes from its empty mount point, by two empty files: a mark on the
 * disk, and a note beside the mount point that the mark is expected. A home whose volumes lie on
 * its own disk has neither.
 */
record LocalDisk(Host host, Mounts mounts, HostFiles files) {
  @Inject
  LocalDisk {}

  /** Returns the folder that holds the volumes, and fails if its disk is away. */
  Path requireMounted() {
    if (Files.exists(note()) && Files.notExists(mark())) {
      throw ErrorKind.UNAVAILABLE.error(
          "the disk that holds the local volumes is not mounted, as there is no %s: mount it or,"
              + " if it is gone for good or its volumes were moved, remove %s",
          mark(), note());
    }
    return folder();
  }

  /** Call it once a volume has been seen in the folder. */
  void remember() {
    if (Files.exists(note()) || !isSeparate()) {
      return;
    }
    try {
      // In this order: after a power cut, a note without its mark would shut out every volume.
      files.createFile(mark());
      files.createFile(note());
    } catch (StorageException e) {
      // A full or read-only disk must not keep a volume from being mounted.
      LoggerFactory.getLogger(LocalDisk.class).debug("left for later: {}", e.getMessage());
    }
  }

  /** Returns whether the folder is a mount point or a link. */
  boolean isSeparate() {
    Path folder = folder();
    return Files.isSymbolicLink(folder)
        || mounts.table().stream().anyMatch(entry -> entry.target().equals(folder));
  }

  private Path folder() {
    return LocalVolume.parent(host);
  }

  private Path mark() {
    return folder().resolve(".davit-disk");
  }

  private Path note() {
    return host.directory().resolve("own-disk");
  }
}
