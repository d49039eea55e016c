package io.davit.core.internal.node;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Paths that may hold a mount. Nothing here looks inside one, since it may be dead or hung. */
final class MountPoints {
  private MountPoints() {}

  /** Spells a path as the mount table will: absolute, with the links above it resolved. */
  static Path canonical(Path path) {
    Path absolute = path.toAbsolutePath().normalize();
    Path parent = absolute.getParent();
    if (parent == null) {
      throw ErrorKind.INVALID.error("%s cannot be a mount point", absolute);
    }
    return PrivateFiles.withoutLinks(parent).resolve(parent.relativize(absolute));
  }

  /** Creates a directory, or for a raw device an empty file, where nothing is mounted. */
  static void create(Path path, boolean file) {
    try {
      createParents(path);
      if (!Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
        if (file) {
          Files.createFile(path);
        } else {
          Files.createDirectory(path);
        }
        Files.setPosixFilePermissions(
            path, PosixFilePermissions.fromString(file ? "rw-r-----" : "rwxr-x---"));
      } else if (file ? !isEmptyFile(path) : !Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
        throw ErrorKind.ALREADY_EXISTS.error(
            "%s exists and is not %s", path, file ? "an empty file" : "a directory");
      }
    } catch (IOException e) {
      throw PrivateFiles.failure("create", path, e);
    }
  }

  /** Puts a link where there is nothing, or an empty directory. */
  static void link(Path path, Path directory) {
    if (!Files.isSymbolicLink(path) && Files.isDirectory(path)) {
      remove(path);
    }
    try {
      createParents(path);
      Files.createSymbolicLink(path, directory);
    } catch (FileAlreadyExistsException e) {
      throw ErrorKind.ALREADY_EXISTS.error("%s exists and is not an empty directory", path);
    } catch (IOException e) {
      throw PrivateFiles.failure("create", path, e);
    }
  }

  static Optional<Path> linkTarget(Path path) {
    try {
      return Optional.of(Files.readSymbolicLink(path));
    } catch (IOException notALink) {
      return Optional.empty();
    }
  }

  /** Removes an empty directory or file. Anything that holds data stays. */
  static void remove(Path path) {
    try {
      if (isEmptyFile(path) || Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
        Files.deleteIfExists(path);
      }
    } catch (DirectoryNotEmptyException e) {
      // These files were there before the mount, and are the user's.
    } catch (IOException e) {
      throw PrivateFiles.failure("remove", path, e);
    }
  }

  /** Replaces an empty directory by a like one, which ends the mounts on it in other namespaces. */
  static void renew(Path directory) {
    try {
      if (Files.isDirectory(directory, LinkOption.NOFOLLOW_LINKS)) {
        Map<String, Object> attributes = Files.readAttributes(directory, "unix:mode,uid,gid");
        Files.delete(directory);
        Files.createDirectory(directory);
        for (Map.Entry<String, Object> attribute : attributes.entrySet()) {
          Files.setAttribute(directory, "unix:" + attribute.getKey(), attribute.getValue());
        }
      }
    } catch (DirectoryNotEmptyException e) {
      // These files are the caller's.
    } catch (IOException e) {
      throw PrivateFiles.failure("renew", directory, e);
    }
  }

  /** Returns whether a mount shows all or part of what another one does. */
  static boolean isViewOf(MountEntry view, MountEntry origin) {
    String root = origin.root().endsWith("/") ? origin.root() : origin.root() + "/";
    return view.deviceNumber().equals(origin.deviceNumber())
        && (view.root() + "/").startsWith(root);
  }

  static boolean holdsFiles(Path directory) {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.findAny().isPresent();
    } catch (IOException absentOrNoDirectory) {
      return false;
    }
  }

  private static void createParents(Path path) throws IOException {
    Files.createDirectories(requireNonNull(path.getParent()));
  }

  private static boolean isEmptyFile(Path path) throws IOException {
    return Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS) && Files.size(path) == 0;
  }
}
