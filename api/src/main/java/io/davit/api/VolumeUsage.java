package io.davit.api;

import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;

/** What a {@link UsageReporter} knows of a volume: a figure, where to measure one, or nothing. */
public final class VolumeUsage {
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
