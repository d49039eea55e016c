package io.davit.core.internal.usage;

import java.nio.file.Path;
import java.util.List;

/**
 * What to measure.
 *
 * @param mounts the mount points below the root. A bind from the same disk shows no other way.
 */
record Tree(Path root, List<Path> mounts) {
  /** Returns a pattern for each mount point that matches only it. */
  List<String> mountPatterns() {
    return mounts.stream()
        .map(path -> path.toString().replaceAll("[\\\\*?\\[]", "\\\\$0"))
        .toList();
  }
}
