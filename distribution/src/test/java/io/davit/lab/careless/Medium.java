package io.davit.lab.careless;

import io.davit.api.Sizes;
import io.davit.api.VolumeMode;
import java.util.Locale;

/** What a {@code local} volume is made of. */
enum Medium {
  DIRECTORY(4),
  RAW(4),
  EXT4(8),
  XFS(300);

  /** The size of every new volume. */
  final long firstSize;

  Medium(int mebibytes) {
    firstSize = mebibytes * Sizes.MIB;
  }

  boolean isFormatted() {
    return this == EXT4 || this == XFS;
  }

  VolumeMode mode() {
    return this == RAW ? VolumeMode.BLOCK : VolumeMode.FILESYSTEM;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
