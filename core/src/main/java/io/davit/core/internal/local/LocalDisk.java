package io.davit.core.internal.local;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import io.davit.api.host.Mounts;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Optional;
import org.slf4j.LoggerFactory;

/**
 * Tells a disk that holds the volumes from its empty mount point, by two empty files: a mark on the
 * disk, and a note beside the mount point that the mark is expected. A home whose volumes lie on
 * its own disk has neither.
 */
@Singleton
final class LocalDisk {
  private final Host host;
  private final Mounts mounts;
  private final HostFiles files;

  /** Which directory the folder was when it was last found to be on the home's own disk. */
  private volatile Optional<Object> plainFolder = Optional.empty();

  @Inject
  LocalDisk(Host host, Mounts mounts, HostFiles files) {
    this.host = host;
    this.mounts = mounts;
    this.files = files;
  }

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
    // A mount or a link would show another directory, so the same one needs no mount table.
    Optional<Object> now = folderKey();
    if (Files.exists(note()) || (now.isPresent() && now.equals(plainFolder))) {
      return;
    }
    if (!isSeparate()) {
      plainFolder = now;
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

  private Optional<Object> folderKey() {
    try {
      return Optional.ofNullable(
          Files.readAttributes(folder(), BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS)
              .fileKey());
    } catch (IOException e) {
      return Optional.empty();
    }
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
