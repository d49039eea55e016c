package io.davit.core;

import io.davit.api.Pool;
import java.util.List;
import java.util.OptionalLong;

/**
 * What one class can still get from one pool. Davit implements this interface, which may gain
 * default methods.
 */
public interface Room {
  /** Returns the figures as the back end has them. */
  Pool pool();

  /**
   * Returns how much is left for new volumes: what the class's {@code overcommit} still allows, or
   * else the pool's free space. Empty if that is not known.
   */
  OptionalLong availableBytes();

  /** Returns the size past which a new volume is refused; empty if no such limit is known. */
  OptionalLong largestVolumeBytes();

  /** Returns what is left in some pools together; empty if there is none, or one is not known. */
  static OptionalLong availableIn(List<Room> rooms) {
    return rooms.stream().anyMatch(room -> room.availableBytes().isEmpty())
        ? OptionalLong.empty()
        : rooms.stream()
            .mapToLong(room -> room.availableBytes().orElseThrow())
            .reduce((sum, more) -> sum + Math.min(more, Long.MAX_VALUE - sum));
  }

  /** Returns the size past which each of some pools refuses a volume; empty if none is known. */
  static OptionalLong largestIn(List<Room> rooms) {
    return rooms.stream().anyMatch(room -> room.largestVolumeBytes().isEmpty())
        ? OptionalLong.empty()
        : rooms.stream().mapToLong(room -> room.largestVolumeBytes().orElseThrow()).max();
  }
}
