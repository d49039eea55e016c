package io.davit.core.internal.host;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.HostFiles;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.TreeWalk;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** Offers plugins the runtime's own ways with files. */
record SystemFiles(Supplier<List<MountEntry>> mountTable) implements HostFiles {
  SystemFiles(Mounts mounts) {
    this(mounts::table);
  }

  @Override
  public Optional<byte[]> read(Path file) {
    return PrivateFiles.read(file);
  }

  @Override
  public List<Path> list(Path directory) {
    return PrivateFiles.list(directory);
  }

  @Override
  public void write(Path file, byte[] content) {
    PrivateFiles.write(file.toAbsolutePath(), content);
  }

  @Override
  public void createFile(Path file) {
    PrivateFiles.create(file);
    try {
      PrivateFiles.sync(requireNonNull(file.toAbsolutePath().getParent()));
    } catch (IOException e) {
      throw failure("create", file, e);
    }
  }

  @Override
  public void createDirectories(Path directory) {
    PrivateFiles.createDirectories(directory);
  }

  @Override
  public void removeTree(Path root) {
    // An empty path, as from a missing attribute, would be the working directory.
    if (!root.isAbsolute()) {
      throw ErrorKind.INVALID.error("cannot remove \"%s\": the path is not absolute", root);
    }
    // A volume with such a name would stand for the folder of all volumes, or the one above.
    if (root.endsWith(".") || root.endsWith("..")) {
      throw ErrorKind.INVALID.error("cannot remove %s: the path ends in \".\" or \"..\"", root);
    }
    try {
      if (Files.isDirectory(root, LinkOption.NOFOLLOW_LINKS)) {
        requireNoMountIn(root.toRealPath());
      }
      TreeWalk.walk(root, new Remover(root));
    } catch (IOException e) {
      throw failure("remove", root, e);
    }
  }

  @Override
  public StorageException failure(String verb, Path path, IOException cause) {
    return PrivateFiles.failure(verb, path, cause);
  }

  /** The walk would empty a mount at the root, and meet a deeper one only after removing files. */
  private void requireNoMountIn(Path directory) {
    for (MountEntry entry : mountTable.get()) {
      if (entry.target().startsWith(directory)) {
        throw ErrorKind.IN_USE.error(
            "something is mounted at %s: unmount it first", entry.target());
      }
    }
  }

  private record Remover(Path root) implements TreeWalk.Visitor {
    /** Tools such as Go's leave directories that even their owner may not change. */
    @Override
    public void enter(Path directory) throws IOException {
      if (!Files.isWritable(directory)
          || !Files.isReadable(directory)
          || !Files.isExecutable(directory)) {
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
      }
    }

    @Override
    public void visit(Path entry, BasicFileAttributes attributes) throws IOException {
      Files.delete(entry);
    }

    @Override
    public void skipMount(Path directory) {
      throw ErrorKind.IN_USE.error(
          "something is mounted on the directory \"%s\" in %s: unmount it first",
          directory.getFileName(), root);
    }
  }
}
