package io.davit.api;

import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;

/** What a {@link UsageReporter} knows of a volume: a figure, where to measure one, or nothing. */
public final class VolumeUsage {
  /** How much of a disk's start {@link #ofSuperblock} needs. */
  public static final int SUPERBLOCK_BYTES = 2048;

  private final OptionalLong usedBytes;
  private final Optional<Path> directory;

  private VolumeUsage(OptionalLong usedBytes, Optional<Path> directory) {
    this.usedBytes = usedBytes;
    this.directory = directory;
  }

  public static VolumeUsage of(long usedBytes) {
    if (usedBytes < 0) {
      throw new IllegalArgumentException("a volume cannot use " + usedBytes + " bytes");
    }
    return new VolumeUsage(OptionalLong.of(usedBytes), Optional.empty());
  }

  /**
   * Has Davit measure a directory on this machine as {@code du} would, a large one in the
   * background. The path may also be that of one file, such as a sparse image.
   */
  public static VolumeUsage ofDirectory(Path directory) {
    return new VolumeUsage(OptionalLong.empty(), Optional.of(directory));
  }

  /**
   * Takes the figure from the ext4 or xfs on a disk that nobody has mounted for writing. The disk's
   * own blocks do not give it, since they count the journal and deleted files too. The result is
   * unknown for any other content, and for an ext4 that was not cleanly unmounted.
   *
   * @param firstBytes the disk's first {@link #SUPERBLOCK_BYTES}
   */
  public static VolumeUsage ofSuperblock(byte[] firstBytes) {
    return Superblock.usage(firstBytes);
  }

  public static VolumeUsage unknown() {
    return new VolumeUsage(OptionalLong.empty(), Optional.empty());
  }

  public OptionalLong usedBytes() {
    return usedBytes;
  }

  public Optional<Path> directory() {
    return directory;
  }
}
