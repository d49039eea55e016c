package io.davit.core.internal.volumes;

import io.davit.api.Pool;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import java.util.List;

/** Finds out whether a class's back end answers: by its room, or else by a list of its volumes. */
public final class Ping {
  private Ping() {}

  /** Takes the rooms that the back end has just told; none if the plugin cannot tell. */
  public static void sendUnlessAnswered(List<Room> rooms, Volumes volumes, VolumeSpec spec) {
    if (rooms.stream().map(Room::pool).noneMatch(Ping::isMeasured)) {
      volumes.list(spec);
    }
  }

  /** A plugin may know a pool's limits without asking anyone. */
  private static boolean isMeasured(Pool pool) {
    return pool.freeBytes().isPresent() || pool.promisedBytes().isPresent();
  }
}
