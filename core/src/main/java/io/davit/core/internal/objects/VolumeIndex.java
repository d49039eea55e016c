package io.davit.core.internal.objects;

import java.util.Optional;

/**
 * Volumes, arranged for {@link VolumeMatcher}. Each is in the buckets that {@link
 * VolumeMatcher#buckets} names, and a bucket is sorted by size, then name.
 */
public interface VolumeIndex {
  /** A position in a bucket. */
  record Slot(long sizeBytes, String name) implements Comparable<Slot> {
    @Override
    public int compareTo(Slot other) {
      int bySize = Long.compare(sizeBytes, other.sizeBytes);
      return bySize != 0 ? bySize : name.compareTo(other.name);
    }

    /** Returns a position before any later volume's: no name holds a space. */
    Slot next() {
      return new Slot(sizeBytes, name + " ");
    }
  }

  Optional<VolumeObject> volume(String name);

  /** Returns the first occupied slot at or after this one, in logarithmic time. */
  Optional<Slot> ceiling(String bucket, Slot from);
}
