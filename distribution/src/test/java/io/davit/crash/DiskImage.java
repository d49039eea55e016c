package io.davit.crash;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.Sizes;
import java.io.IOException;
import java.io.InputStream;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;

/** A folder as it was at one moment, an open catalog's write-ahead log included. */
final class DiskImage {
  /** Only a sparse volume is this large, and the tests' data lies at its start. */
  private static final long SPARSE_BYTES = 8 * Sizes.MIB;

  private static final int HEAD_BYTES = 4096;

  private interface Entry {
    void restore() throws IOException;
  }

  private final Path folder;
  private final List<Entry> entries;

  private DiskImage(Path folder, List<Entry> entries) {
    this.folder = folder;
    this.entries = entries;
  }

  static DiskImage of(Path folder) {
    return new DiskImage(folder, walk(folder).stream().map(path -> capture(folder, path)).toList());
  }

  /** Returns the content of all but the catalog, whose writes are effects in their own right. */
  static Map<Path, String> fingerprint(Path folder) {
    Map<Path, String> contents = new TreeMap<>();
    for (Path path : walk(folder)) {
      if (!path.getFileName().toString().matches("catalog\\.db.*|locks")) {
        contents.put(folder.relativize(path), describe(path));
      }
    }
    return contents;
  }

  /** Replaces the folder with this image. */
  void restore() {
    erase(folder);
    try {
      for (Entry entry : entries) {
        entry.restore();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void erase(Path folder) {
    List<Path> paths = walk(folder);
    try {
      for (int i = paths.size() - 1; i >= 0; i--) {
        Files.delete(paths.get(i));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Returns a folder and all below it, parents first. */
  static List<Path> walk(Path folder) {
    try (Stream<Path> paths = Files.walk(folder)) {
      return paths.toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static byte[] content(Path file) {
    try (InputStream in = Files.newInputStream(file)) {
      return Files.size(file) < SPARSE_BYTES ? in.readAllBytes() : in.readNBytes(HEAD_BYTES);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String describe(Path path) {
    return Files.isRegularFile(path, LinkOption.NOFOLLOW_LINKS)
        ? path.toFile().length() + " " + new String(content(path), UTF_8)
        : "";
  }

  private static Entry capture(Path folder, Path path) {
    try {
      if (Files.isSymbolicLink(path)) {
        Path target = Files.readSymbolicLink(path);
        return () -> Files.createSymbolicLink(path, target);
      }
      Set<PosixFilePermission> mode = Files.getPosixFilePermissions(path);
      if (Files.isDirectory(path)) {
        return () -> Files.setPosixFilePermissions(Files.createDirectory(path), mode);
      }
      byte[] bytes = content(path);
      long length = Files.size(path);
      // The fake node knows a volume's image by its inode, which a real kill does not change.
      Path inode = folder.resolveSibling("inode-" + UUID.randomUUID());
      if (length >= SPARSE_BYTES) {
        Files.createLink(inode, path);
      }
      return () -> {
        if (length >= SPARSE_BYTES) {
          Files.move(inode, path);
        }
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "rw")) {
          file.setLength(0);
          file.write(bytes);
          file.setLength(length);
        }
        Files.setPosixFilePermissions(path, mode);
      };
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
