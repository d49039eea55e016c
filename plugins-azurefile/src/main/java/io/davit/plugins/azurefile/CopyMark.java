package io.davit.plugins.azurefile;

import io.davit.api.Names;
import io.davit.plugins.azurefile.model.SnapshotTime;
import java.util.Optional;
import java.util.UUID;

/**
 * What a share says of the restore or clone that made it.
 *
 * @param origin a digest of what was asked for: the snapshot, or the volume to clone
 * @param time the snapshot that fills it, so that no later try mixes in another
 * @param run differs each time that a share is made
 */
record CopyMark(String origin, SnapshotTime time, String run) {
  static CopyMark begin(String originHandle, SnapshotTime time) {
    return new CopyMark(digest(originHandle), time, UUID.randomUUID().toString());
  }

  static Optional<CopyMark> parse(String text) {
    String[] parts = text.split(",", -1);
    return parts.length == 3
        ? SnapshotTime.parse(parts[1]).map(time -> new CopyMark(parts[0], time, parts[2]))
        : Optional.empty();
  }

  boolean isOf(String originHandle) {
    return origin.equals(digest(originHandle));
  }

  private static String digest(String originHandle) {
    return Names.digest(originHandle, 32);
  }

  @Override
  public String toString() {
    return origin + "," + time + "," + run;
  }
}
