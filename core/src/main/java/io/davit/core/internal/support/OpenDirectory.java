package io.davit.core.internal.support;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A directory that is held open and reached as {@code /proc/self/fd/N}. That path is short at any
 * depth, and stays this directory even if a parent is replaced by a link.
 *
 * <p>{@link java.nio.file.SecureDirectoryStream} cannot do the job: it opens a file to change its
 * mode or group, which fails on links and unreadable directories, and blocks on pipes.
 *
 * @param key the device and inode
 * @param mount the kernel's id of the mount that the directory is on
 */
record OpenDirectory(FileChannel channel, int descriptor, Object key, String mount)
    implements Closeable {
  private static final Path DESCRIPTORS = Path.of("/proc/self/fd");
  private static final Path DETAILS = Path.of("/proc/self/fdinfo");

  /**
   * Opens a directory, following links.
   *
   * @param near a descriptor that was given out lately, as the next one is usually close to it
   */
  static OpenDirectory open(Path directory, int near) throws IOException {
    // With "." the open fails on a pipe, where it would otherwise block.
    FileChannel channel = FileChannel.open(directory.resolve("."));
    try {
      // Java hides the descriptor's number, so it is marked with a position and looked up.
      long mark = ThreadLocalRandom.current().nextInt(1 << 20, 1 << 30);
      channel.position(mark);
      Optional<Integer> found = marked(IntStream.rangeClosed(near - 2, near + 2).boxed(), mark);
      if (found.isEmpty()) {
        found = marked(names(DETAILS).stream().map(name -> Integer.valueOf(name.toString())), mark);
      }
      int descriptor =
          found.orElseThrow(
              () -> new FileSystemException(null, null, DETAILS + " lacks an open directory"));
      Object key = Files.readAttributes(pathOf(descriptor), BasicFileAttributes.class).fileKey();
      return new OpenDirectory(channel, descriptor, key, detail(descriptor, "mnt_id"));
    } catch (NoSuchFileException e) {
      channel.close();
      // Callers take that exception to mean that the directory has been removed.
      throw new IOException("/proc is not mounted: there is no " + e.getFile(), e);
    } catch (IOException | RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  Path path() {
    return pathOf(descriptor);
  }

  /** Returns the entries' names as paths, which keep bytes that are not valid text. */
  List<Path> names() throws IOException {
    return names(path());
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }

  private static List<Path> names(Path directory) throws IOException {
    try (Stream<Path> entries = Files.list(directory)) {
      return entries.map(Path::getFileName).toList();
    } catch (UncheckedIOException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private static Path pathOf(int descriptor) {
    return DESCRIPTORS.resolve(String.valueOf(descriptor));
  }

  private static Optional<Integer> marked(Stream<Integer> descriptors, long mark) {
    return descriptors.filter(each -> detail(each, "pos").equals(String.valueOf(mark))).findFirst();
  }

  /** Returns empty text if the descriptor is not open. */
  private static String detail(int descriptor, String field) {
    try {
      return Files.readAllLines(DETAILS.resolve(String.valueOf(descriptor))).stream()
          .filter(line -> line.startsWith(field + ":"))
          .map(line -> line.substring(field.length() + 1).strip())
          .findFirst()
          .orElse("");
    } catch (IOException e) {
      return "";
    }
  }
}
