package io.davit.api;

import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;

/** What a {@link UsageReporter} knows of a volume: a figure, where to measure one, or nothing. */
public final class VolumeUsage {
  /** How much of a disk's start {@link #ofSuperblock} needs. */
  public static final int SUPERBLOCK_BYTES = 2048;

  private final OptionalLong usedBytes;
  private final Optional<Path> path;

  private VolumeUsage(OptionalLong usedBytes, Optional<Path> path) {
    this.usedBytes = usedBytes;
    this.path = path;
  }

  /** Gives a figure that the back end has told. */
  public static VolumeUsage of(long usedBytes) {
    if (usedBytes < 0) {
      throw new IllegalArgumentException("a volume cannot use " + usedBytes + " bytes");
    }
    return new VolumeUsage(OptionalLong.of(usedBytes), Optional.empty());
  }

  /**
   * Has Davit measure a directory on this machine, or one file such as a sparse image, as {@code
   * du} would. A large directory is measured in the background.
   */
  public static VolumeUsage ofPath(Path path) {
    return new VolumeUsage(OptionalLong.empty(), Optional.of(path));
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

  /** Says that the back end cannot tell for this volume. */
  public static VolumeUsage unknown() {
    return new VolumeUsage(OptionalLong.empty(), Optional.empty());
  }

  public OptionalLong usedBytes() {
    return usedBytes;
  }

  /** Returns what {@link #ofPath} was given. */
  public Optional<Path> path() {
    return path;
  }
}
