package io.davit.core;

import io.davit.api.Volume;
import java.nio.file.Path;
import java.util.List;

/** A volume that is staged on this node. */
public interface StagedVolume {
  Volume volume();

  /** Returns its staging path; of several, the one that holds its mount now. */
  Path stagingPath();

  /** Returns where it was bound; {@link Node#usage} tells whether each still works. */
  List<Path> targets();

  boolean isReadOnly(Path target);
}
