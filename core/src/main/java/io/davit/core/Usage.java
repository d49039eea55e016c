package io.davit.core;

import java.util.Optional;

/**
 * How full a mounted volume is. What is used is the volume's own; what is total and available is
 * its file system's, which other volumes may share. A raw device has no inodes and nothing
 * available, and a broken mount has only a problem.
 */
public interface Usage {
  long totalBytes();

  long usedBytes();

  long availableBytes();

  long totalInodes();

  long usedInodes();

  long availableInodes();

  /**
   * Returns whether the used bytes and inodes are what {@code du} counts. If not, they are 0 or,
   * for a file system on the volume's own device, include that file system's overhead.
   */
  default boolean isMeasured() {
    return false;
  }

  /** Returns why the mount does not work. */
  Optional<String> problem();
}
