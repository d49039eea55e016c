package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.api.StorageException;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import java.util.List;
import java.util.Optional;

/** Finds out whether a class's back end answers: by its room, or else by a list of its volumes. */
public final class Ping {
  private Ping() {}

  /** Asks for the room; empty if the plugin cannot tell. */
  public static Optional<List<Room>> roomsIfTold(Volumes volumes, VolumeSpec spec) {
    try {
      return Optional.of(volumes.room(spec));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.UNSUPPORTED) {
        throw e;
      }
      return Optional.empty();
    }
  }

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
