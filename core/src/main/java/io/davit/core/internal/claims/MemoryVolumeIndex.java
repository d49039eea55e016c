package io.davit.core.internal.claims;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;

/** An index in memory, for one thread at a time. A tree must not change while it is in here. */
public final class MemoryVolumeIndex implements VolumeIndex {
  private final Map<String, VolumeObject> volumes = new HashMap<>();
  private final Map<String, NavigableSet<Slot>> shelves = new HashMap<>();

  public void put(VolumeObject volume) {
    remove(volume.name());
    volumes.put(volume.name(), volume);
    Slot slot = new Slot(volume.capacityBytes(), volume.name());
    for (String shelf : VolumeMatcher.shelves(volume)) {
      shelves.computeIfAbsent(shelf, unused -> new TreeSet<>()).add(slot);
    }
  }

  public void remove(String name) {
    VolumeObject volume = volumes.remove(name);
    if (volume == null) {
      return;
    }
    for (String shelf : VolumeMatcher.shelves(volume)) {
      NavigableSet<Slot> slots = requireNonNull(shelves.get(shelf));
      slots.remove(new Slot(volume.capacityBytes(), name));
      if (slots.isEmpty()) {
        shelves.remove(shelf);
      }
    }
  }

  @Override
  public Optional<VolumeObject> volume(String name) {
    return Optional.ofNullable(volumes.get(name));
  }

  @Override
  public Optional<Slot> ceiling(String shelf, Slot from) {
    return Optional.ofNullable(shelves.get(shelf)).map(slots -> slots.ceiling(from));
  }
}
