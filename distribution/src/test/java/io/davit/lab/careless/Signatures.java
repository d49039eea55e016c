package io.davit.lab.careless;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import com.sun.nio.file.ExtendedOpenOption;
import io.davit.api.Sizes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;

/** Writes and reads the bytes that name a disk: a file in it, or a block of a raw one. */
final class Signatures {
  /** Past the end of any file system that the administrator makes on a raw disk. */
  static final long RAW_OFFSET = 3 * Sizes.MIB;

  private static final int BLOCK = 4096;

  private Signatures() {}

  /** Returns what holds the signature at a target, an image or a data directory. */
  static Path file(Medium medium, Path path) {
    return medium == Medium.RAW ? path : path.resolve("signature");
  }

  /** Returns empty text if there is none. */
  static String read(Medium medium, Path path) {
    Path file = file(medium, path);
    try {
      if (medium != Medium.RAW) {
        return Files.exists(file) ? Files.readString(file) : "";
      }
      // A reader's loop device has a page cache of its own, which misses a writer's changes.
      try (FileChannel channel = FileChannel.open(file, READ, ExtendedOpenOption.DIRECT)) {
        ByteBuffer block = block();
        channel.read(block, RAW_OFFSET);
        return UTF_8.decode(block.flip()).toString().trim();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static void write(Medium medium, Path path, String signature) {
    try {
      if (medium != Medium.RAW) {
        Files.writeString(file(medium, path), signature);
        return;
      }
      try (FileChannel channel = FileChannel.open(path, WRITE, ExtendedOpenOption.DIRECT)) {
        channel.write(block().put(signature.getBytes(UTF_8)).clear(), RAW_OFFSET);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static long sizeOf(Path deviceOrImage) {
    try (FileChannel channel = FileChannel.open(deviceOrImage)) {
      return channel.size();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static ByteBuffer block() {
    return ByteBuffer.allocateDirect(2 * BLOCK).alignedSlice(BLOCK).slice(0, BLOCK);
  }
}
