package io.davit.core.internal.calls;

import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.VolumeSpec;
import java.util.Optional;

/** The attributes that mark a restored or cloned volume. They reach every node that mounts it. */
public final class Copies {
  /** "snapshot HANDLE" or "volume HANDLE". */
  public static final String SOURCE = "davit.io/source";

  /** "true" if the source had been written, so that the copy must never be formatted. */
  public static final String HOLDS_DATA = "davit.io/holds-data";

  private static final String SNAPSHOT = "snapshot ";
  private static final String VOLUME = "volume ";

  private Copies() {}

  /** Returns the value of {@link #SOURCE} for a request; empty if it is for an empty volume. */
  public static Optional<String> sourceOf(VolumeSpec spec) {
    return spec.sourceSnapshot().map(Copies::idOf).or(() -> spec.sourceVolume().map(Copies::idOf));
  }

  public static Optional<String> sourceOf(Volume volume) {
    return Optional.ofNullable(volume.attributes().get(SOURCE));
  }

  public static boolean holdsData(Volume volume) {
    return "true".equals(volume.attributes().get(HOLDS_DATA));
  }

  public static String idOf(Snapshot snapshot) {
    return SNAPSHOT + snapshot.handle();
  }

  public static String idOf(Volume volume) {
    return VOLUME + volume.handle();
  }

  /** Returns the handle of the snapshot that a volume was restored from. */
  public static Optional<String> restoredFrom(Volume volume) {
    return sourceHandle(volume, SNAPSHOT);
  }

  /** Returns the handle of the volume that a volume was cloned from. */
  public static Optional<String> clonedFrom(Volume volume) {
    return sourceHandle(volume, VOLUME);
  }

  private static Optional<String> sourceHandle(Volume volume, String kind) {
    return sourceOf(volume)
        .filter(id -> id.startsWith(kind))
        .map(id -> id.substring(kind.length()));
  }
}
