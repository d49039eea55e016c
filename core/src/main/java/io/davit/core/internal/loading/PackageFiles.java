package io.davit.core.internal.loading;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.util.Objects.requireNonNull;

import io.davit.api.Sizes;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipFile;

/** Lists, measures, checks, copies and unpacks the files of a plugin, within fixed limits. */
final class PackageFiles {
  static final long MAX_BYTES = 512 * Sizes.MIB;
  static final int MAX_FILES = 50_000;

  private static final int MAX_NAME = 1024;

  private PackageFiles() {}

  /** Returns a path and all below it, in order. It follows links, of which a ConfigMap is made. */
  static List<Path> tree(Path root) throws IOException {
    try (Stream<Path> walk = Files.walk(root, FileVisitOption.FOLLOW_LINKS)) {
      List<Path> paths = walk.limit(MAX_FILES + 1).sorted().toList();
      checkCount(paths.size());
      List<Path> usable = new ArrayList<>();
      for (Path path : paths) {
        if (Files.isDirectory(path) || Files.isRegularFile(path)) {
          usable.add(path);
        } else if (!isHidden(path)) {
          throw new IOException(path + " is a dangling link or a special file");
        }
      }
      return usable;
    } catch (UncheckedIOException e) {
      throw requireNonNull(e.getCause());
    }
  }

  /** Returns the jars and the folder of classes that make up a jar or an unpacked plugin. */
  static List<Path> classPath(Path plugin) throws IOException {
    if (!Files.isDirectory(plugin)) {
      return List.of(plugin);
    }
    Path lib = plugin.resolve(Packaging.LIB);
    return Stream.concat(
            Stream.of(plugin.resolve(Packaging.CLASSES)).filter(Files::isDirectory),
            Files.isDirectory(lib)
                ? tree(lib).stream().filter(path -> Packaging.isJar(path) && !isHidden(path))
                : Stream.empty())
        .toList();
  }

  /** Returns the bytes that {@link #copy} would write, or refuses a zip or folder with too many. */
  static long measure(Path plugin, Packaging packaging) throws IOException {
    if (packaging == Packaging.JAR) {
      return Files.size(plugin);
    }
    if (packaging == Packaging.FOLDER) {
      return sum(tree(plugin).stream().mapToLong(path -> path.toFile().length()).toArray());
    }
    try (ZipFile zip = new ZipFile(plugin.toFile())) {
      return measure(zip);
    }
  }

  private static long measure(ZipFile zip) throws IOException {
    checkCount(zip.size());
    // An entry also makes the folders above it.
    Path top = Path.of("/top");
    Set<Path> made = new HashSet<>(Set.of(top));
    for (ZipEntry entry : Collections.list(zip.entries())) {
      for (Path path = inside(top, nameOf(entry));
          made.add(path);
          path = requireNonNull(path.getParent())) {
        checkCount(made.size());
      }
    }
    return sum(zip.stream().mapToLong(ZipEntry::getSize).toArray());
  }

  /** Copies a plugin that {@link #measure} has accepted. A zip becomes a folder. */
  static void copy(Path plugin, Packaging packaging, Path to) throws IOException {
    if (packaging == Packaging.ZIP) {
      unpack(plugin, to);
      return;
    }
    for (Path path : tree(plugin)) {
      Path copy = to.resolve(plugin.relativize(path));
      if (Files.isDirectory(path)) {
        Files.createDirectory(copy);
      } else {
        Files.copy(path, copy);
      }
    }
  }

  /** A file that is overwritten without being cut first can look whole while it is half new. */
  static void verifyChecksums(Path jar) throws IOException {
    byte[] buffer = new byte[8192];
    try (ZipFile zip = new ZipFile(jar.toFile())) {
      for (ZipEntry entry : Collections.list(zip.entries())) {
        transfer(zip, entry, OutputStream.nullOutputStream(), buffer);
      }
    }
  }

  private static void unpack(Path file, Path folder) throws IOException {
    byte[] buffer = new byte[8192];
    Files.createDirectory(folder);
    try (ZipFile zip = new ZipFile(file.toFile())) {
      // The file may have been replaced since it was measured.
      measure(zip);
      for (ZipEntry entry : Collections.list(zip.entries())) {
        String name = nameOf(entry);
        Path target = inside(folder, name);
        if (name.endsWith("/")) {
          Files.createDirectories(target);
          continue;
        }
        // An entry that stands for a link becomes a plain file, so no later one can pass through.
        Files.createDirectories(requireNonNull(target.getParent()));
        try (OutputStream out = Files.newOutputStream(target, CREATE_NEW)) {
          transfer(zip, entry, out, buffer);
        }
      }
    } catch (FileAlreadyExistsException e) {
      throw new ZipException(
          "it has two entries named " + folder.relativize(Path.of(requireNonNull(e.getFile()))));
    }
  }

  /** Some Windows tools write backslashes. */
  private static String nameOf(ZipEntry entry) {
    return entry.getName().replace('\\', '/');
  }

  /** As are the files that editors and macOS leave beside others. */
  private static boolean isHidden(Path path) {
    return PrivateFiles.name(path).startsWith(".");
  }

  private static Path inside(Path folder, String name) throws ZipException {
    try {
      Path target = folder.resolve(name).normalize();
      if (!name.startsWith("/") && target.startsWith(folder)) {
        if (name.length() > MAX_NAME) {
          throw new ZipException("it has an entry whose name is over " + MAX_NAME + " characters");
        }
        return target;
      }
      throw new ZipException("its entry " + name + " lies outside its folder");
    } catch (InvalidPathException e) {
      throw new ZipException("its entry " + name + " cannot be a file's name here");
    }
  }

  /** Stops at the size that the entry declares, so that a false one cannot fill the disk. */
  private static void transfer(ZipFile zip, ZipEntry entry, OutputStream out, byte[] buffer)
      throws IOException {
    CRC32 checksum = new CRC32();
    long left = entry.getSize();
    try (InputStream in = zip.getInputStream(entry)) {
      for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
        left -= count;
        if (left < 0) {
          break;
        }
        checksum.update(buffer, 0, count);
        out.write(buffer, 0, count);
      }
    }
    if (left != 0 || checksum.getValue() != entry.getCrc()) {
      throw new ZipException(entry.getName() + " is damaged");
    }
  }

  private static long sum(long[] sizes) throws TooLarge {
    long total = 0;
    for (long size : sizes) {
      if (size < 0 || size > MAX_BYTES - total) {
        throw new TooLarge(Sizes.format(MAX_BYTES));
      }
      total += size;
    }
    return total;
  }

  private static void checkCount(int files) throws TooLarge {
    if (files > MAX_FILES) {
      throw new TooLarge(MAX_FILES + " files");
    }
  }

  /** A zip or folder that is over a limit. */
  static final class TooLarge extends IOException {
    private static final long serialVersionUID = 1;

    TooLarge(String limit) {
      super("unpacked, it holds more than the limit of " + limit);
    }
  }
}
