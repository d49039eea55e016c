package io.davit.core;

import java.util.Optional;

/** How full a mounted volume is. A raw device has only a total; a broken mount, only a problem. */
public interface Usage {
  long totalBytes();

  long usedBytes();

  long availableBytes();

  long totalInodes();

  long usedInodes();

  long availableInodes();

  /** Returns why the mount does not work. */
  Optional<String> problem();
}
