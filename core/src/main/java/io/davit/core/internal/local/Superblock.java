package io.davit.core.internal.local;

import io.davit.api.VolumeUsage;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;

/**
 * Reads from an unmounted image what its files take. The image's own blocks do not say: they count
 * the journal, and every file that was ever deleted.
 */
final class Superblock {
  private static final int LENGTH = 2048;

  // Offsets in struct ext4_super_block, which starts 1024 bytes into the image.
  private static final int EXT_BLOCKS = 1024 + 0x4;
  private static final int EXT_FREE = 1024 + 0xc;
  private static final int EXT_LOG_BLOCK_SIZE = 1024 + 0x18;
  private static final int EXT_MAGIC = 1024 + 0x38;
  private static final int EXT_INCOMPAT = 1024 + 0x60;
  private static final int EXT_BLOCKS_HIGH = 1024 + 0x150;
  private static final int EXT_FREE_HIGH = 1024 + 0x158;
  private static final int EXT_OVERHEAD = 1024 + 0x248;
  private static final int EXT_NEEDS_RECOVERY = 0x4;

  // Offsets in struct xfs_dsb.
  private static final int XFS_BLOCK_SIZE = 4;
  private static final int XFS_BLOCKS = 8;
  private static final int XFS_GROUPS = 88;
  private static final int XFS_LOG_BLOCKS = 96;
  private static final int XFS_SECTOR_SIZE = 102;
  private static final int XFS_INODE_SIZE = 104;
  private static final int XFS_INODES = 128;
  private static final int XFS_FREE = 144;
  private static final int XFS_RO_COMPAT = 212;

  /** The features that give each group a tree besides its three: finobt, rmapbt and reflink. */
  private static final int XFS_FURTHER_TREES = 0x7;

  private Superblock() {}

  /** Returns empty if the image holds neither ext4 nor xfs. */
  static Optional<VolumeUsage> usage(Path image) throws IOException {
    ByteBuffer start;
    try (InputStream in = Files.newInputStream(image)) {
      start = ByteBuffer.wrap(Arrays.copyOf(in.readNBytes(LENGTH), LENGTH));
    }
    if (start.getInt(0) == 0x58465342) {
      return Optional.of(xfs(start));
    }
    start.order(ByteOrder.LITTLE_ENDIAN);
    return start.getChar(EXT_MAGIC) == 0xef53 ? Optional.of(ext4(start)) : Optional.empty();
  }

  private static VolumeUsage ext4(ByteBuffer block) {
    long overhead = unsigned(block, EXT_OVERHEAD);
    // The counts are out of date until a mount replays the journal. Old tools record no overhead.
    if ((block.getInt(EXT_INCOMPAT) & EXT_NEEDS_RECOVERY) != 0 || overhead == 0) {
      return VolumeUsage.unknown();
    }
    long blocks = (unsigned(block, EXT_BLOCKS_HIGH) << 32) + unsigned(block, EXT_BLOCKS);
    long free = (unsigned(block, EXT_FREE_HIGH) << 32) + unsigned(block, EXT_FREE);
    return ofBytes((blocks - free - overhead) * (1024L << block.getInt(EXT_LOG_BLOCK_SIZE)));
  }

  private static VolumeUsage xfs(ByteBuffer block) {
    long size = Math.max(1, unsigned(block, XFS_BLOCK_SIZE));
    long headers = (4L * block.getChar(XFS_SECTOR_SIZE) + size - 1) / size;
    long trees = 3L + Integer.bitCount(block.getInt(XFS_RO_COMPAT) & XFS_FURTHER_TREES);
    long overhead =
        unsigned(block, XFS_LOG_BLOCKS) + unsigned(block, XFS_GROUPS) * (headers + trees);
    long used = block.getLong(XFS_BLOCKS) - block.getLong(XFS_FREE) - overhead;
    return ofBytes(used * size - block.getLong(XFS_INODES) * block.getChar(XFS_INODE_SIZE));
  }

  private static VolumeUsage ofBytes(long bytes) {
    return bytes < 0 ? VolumeUsage.unknown() : VolumeUsage.of(bytes);
  }

  private static long unsigned(ByteBuffer block, int offset) {
    return Integer.toUnsignedLong(block.getInt(offset));
  }
}
