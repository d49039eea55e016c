package io.davit.api;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads from an unmounted ext4 or xfs what its files take. */
final class Superblock {
  // Offsets in struct ext4_super_block, which starts 1024 bytes into the image.
  private static final int EXT_BLOCKS = 1024 + 0x4;
  private static final int EXT_FREE = 1024 + 0xc;
  private static final int EXT_LOG_BLOCK_SIZE = 1024 + 0x18;
  private static final int EXT_MAGIC = 1024 + 0x38;
  private static final int EXT_STATE = 1024 + 0x3a;
  private static final int EXT_INCOMPAT = 1024 + 0x60;
  private static final int EXT_BLOCKS_HIGH = 1024 + 0x150;
  private static final int EXT_FREE_HIGH = 1024 + 0x158;
  private static final int EXT_OVERHEAD = 1024 + 0x248;
  private static final int EXT_NEEDS_RECOVERY = 0x4;
  private static final int EXT_CLEAN = 1;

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

  static VolumeUsage usage(byte[] firstBytes) {
    if (firstBytes.length < VolumeUsage.SUPERBLOCK_BYTES) {
      return VolumeUsage.unknown();
    }
    ByteBuffer start = ByteBuffer.wrap(firstBytes);
    if (start.getInt(0) == 0x58465342) {
      return xfs(start);
    }
    start.order(ByteOrder.LITTLE_ENDIAN);
    return start.getChar(EXT_MAGIC) == 0xef53 ? ext4(start) : VolumeUsage.unknown();
  }

  private static VolumeUsage ext4(ByteBuffer block) {
    long overhead = unsigned(block, EXT_OVERHEAD);
    // The counts are out of date until a clean unmount. Old tools record no overhead.
    if ((block.getInt(EXT_INCOMPAT) & EXT_NEEDS_RECOVERY) != 0
        || block.getChar(EXT_STATE) != EXT_CLEAN
        || overhead == 0) {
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
