package io.davit.core.internal.objects;

import io.davit.api.ErrorKind;
import io.davit.api.GroupIdRange;
import io.davit.api.StorageException;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Group ids in memory, reserved per class and volume name. Fill it with {@link #hold} from the
 * volumes and intents that exist, and release an id only when its volume is gone. Thread-safe.
 */
public final class GroupIds {
  private record Reservation(String className, int id) {}

  private final Map<String, Reservation> byVolume = new HashMap<>();
  // Counted, since volumes made by hand may repeat an id.
  private final Map<String, NavigableMap<Integer, Integer>> holders = new HashMap<>();

  /** Returns the volume's id: the one that it has, or else the lowest that is free in the range. */
  public synchronized int reserve(String className, String volumeName, GroupIdRange range) {
    Reservation held = byVolume.get(volumeName);
    if (held != null) {
      return held.id();
    }
    long id = range.min();
    for (int taken : holdersIn(className).tailMap(range.min(), true).keySet()) {
      if (taken != id) {
        break;
      }
      id++;
    }
    if (id > range.max()) {
      throw usedUp(className, range);
    }
    hold(className, volumeName, (int) id);
    return (int) id;
  }

  /** Records an id that a volume already has, inside the class's range or not. */
  public synchronized void hold(String className, String volumeName, int id) {
    release(volumeName);
    byVolume.put(volumeName, new Reservation(className, id));
    holdersIn(className).merge(id, 1, Integer::sum);
  }

  public synchronized void release(String volumeName) {
    Reservation held = byVolume.remove(volumeName);
    if (held != null) {
      NavigableMap<Integer, Integer> counts = holdersIn(held.className());
      counts.merge(held.id(), -1, Integer::sum);
      counts.remove(held.id(), 0);
    }
  }

  /** Returns the error for a range with no free id. */
  public static StorageException usedUp(String className, GroupIdRange range) {
    return ErrorKind.NO_ROOM.error(
        "group id range used up: class \"%s\" has no free id in %s; widen the range or delete a volume",
        className, range);
  }

  private NavigableMap<Integer, Integer> holdersIn(String className) {
    return holders.computeIfAbsent(className, unused -> new TreeMap<>());
  }
}
