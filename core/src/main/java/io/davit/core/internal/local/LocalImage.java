package io.davit.core.internal.local;

import io.davit.api.Sizes;
import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import io.davit.api.host.HostFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Tells whether a sparse image has been written to. Reading a terabyte would pass any deadline. */
record LocalImage(Commands commands, HostFiles files, Path file) {
  /** Some file systems count a few blocks for a file's own attributes. Any mkfs writes far more. */
  private static final long OVERHEAD_BLOCKS = 16;

  /** Returns whether any byte is not zero. */
  boolean holdsBytes() {
    // Without blocks only the start is read, in case the file system does not count them.
    return holdsBytes(blocks() == 0 ? Sizes.MIB : Long.MAX_VALUE);
  }

  /** Returns whether nothing was ever written. One whose superblock was wiped is not blank. */
  boolean isBlank() {
    return blocks() <= OVERHEAD_BLOCKS && !holdsBytes(Sizes.MIB);
  }

  private boolean holdsBytes(long limit) {
    byte[] zeros = new byte[1 << 20];
    byte[] block = new byte[zeros.length];
    try (InputStream in = Files.newInputStream(file)) {
      for (long done = 0; done < limit; ) {
        int length = in.read(block);
        if (length < 0) {
          break;
        }
        if (!Arrays.equals(block, 0, length, zeros, 0, length)) {
          return true;
        }
        done += length;
      }
      return false;
    } catch (IOException e) {
      throw files.failure("read", file, e);
    }
  }

  /**
   * Returns the blocks of 512 bytes, which Java cannot count, or the greatest number if unknown.
   */
  private long blocks() {
    Command count = Command.of("stat", "-L", "-c", "%b", file.toString());
    String answer = commands.has("stat") ? commands.run(count).stdout().strip() : "";
    return answer.matches("\\d{1,18}") ? Long.parseLong(answer) : Long.MAX_VALUE;
  }
}
