package io.davit.core.internal.objects;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/** An index in memory, for one thread at a time. A tree must not change while it is in here. */
public final class MemoryVolumeIndex implements VolumeIndex {
  private final Map<String, VolumeObject> volumes = new HashMap<>();
  private final Map<String, NavigableSet<Slot>> buckets = new HashMap<>();

  public void put(VolumeObject volume) {
    remove(volume.name());
    volumes.put(volume.name(), volume);
    Slot slot = new Slot(volume.capacityBytes(), volume.name());
    for (String bucket : VolumeMatcher.buckets(volume)) {
      buckets.computeIfAbsent(bucket, unused -> new TreeSet<>()).add(slot);
    }
  }

  public void remove(String name) {
    VolumeObject volume = volumes.remove(name);
    if (volume == null) {
      return;
    }
    for (String bucket : VolumeMatcher.buckets(volume)) {
      NavigableSet<Slot> slots = requireNonNull(buckets.get(bucket));
      slots.remove(new Slot(volume.capacityBytes(), name));
      if (slots.isEmpty()) {
        buckets.remove(bucket);
      }
    }
  }

  @Override
  public Optional<VolumeObject> volume(String name) {
    return Optional.ofNullable(volumes.get(name));
  }

  @Override
  public Optional<Slot> ceiling(String bucket, Slot from) {
    return Optional.ofNullable(buckets.get(bucket)).map(slots -> slots.ceiling(from));
  }
}
