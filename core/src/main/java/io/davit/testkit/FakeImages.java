package io.davit.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** What each image file holds. That outlasts its loop devices, and follows it through a rename. */
final class FakeImages {
  private final Map<Object, Image> byInode = new HashMap<>();

  /** The file is kept open for as long as the node lives, so that no other gets its inode. */
  private record Image(FakeDisk disk, AtomicLong knownSize, FileChannel pin) {}

  Optional<FakeDisk> find(Path file) {
    return inodeOf(file).map(byInode::get).map(Image::disk);
  }

  /** Returns the disk in a file, with the size that the file has now; empty if it is missing. */
  Optional<FakeDisk> open(Path file) {
    Optional<Image> image =
        inodeOf(file).map(inode -> byInode.computeIfAbsent(inode, unused -> blank(file)));
    image.ifPresent(found -> found.knownSize.set(file.toFile().length()));
    return image.map(Image::disk);
  }

  private static Image blank(Path file) {
    AtomicLong size = new AtomicLong();
    try {
      return new Image(new FakeDisk(size::get), size, FileChannel.open(file));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Optional<Object> inodeOf(Path file) {
    try {
      return Optional.ofNullable(Files.readAttributes(file, BasicFileAttributes.class).fileKey());
    } catch (IOException missing) {
      return Optional.empty();
    }
  }
}
