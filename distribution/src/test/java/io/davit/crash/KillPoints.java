package io.davit.crash;

import java.nio.file.Path;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Finds the moments worth a kill: the one after every effect, and the one before an effect or a
 * read if the runtime has changed a file since the last. Any other leaves the very same state.
 */
final class KillPoints extends Moments {
  private final Path folder;
  private final SortedMap<Integer, String> labels = new TreeMap<>();
  private Map<Path, String> filesAtLastPoint = Map.of();

  KillPoints(Path folder) {
    this.folder = folder;
  }

  @Override
  synchronized void reach(int number, String label, boolean worldMayDiffer) {
    Map<Path, String> files = DiskImage.fingerprint(folder);
    if (worldMayDiffer || !files.equals(filesAtLastPoint)) {
      labels.put(number, label);
      filesAtLastPoint = files;
    }
  }

  synchronized SortedMap<Integer, String> byNumber() {
    return new TreeMap<>(labels);
  }
}
