package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/** Tells the owner of a claim that fits nowhere what would fit. */
public final class RoomOnOffer {
  private static final String LEAD = "the largest room on offer is ";
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private RoomOnOffer() {}

  public static String describe(long bytes) {
    return LEAD + format(bytes);
  }

  /** Returns whether an error's message is about a claim that fits nowhere. */
  public static boolean isToldIn(String message) {
    return message.contains(LEAD);
  }

  /** Says why a pool with free space offers less, if its class has an {@code overcommit}. */
  public static Optional<String> overcommitIn(List<Room> rooms) {
    return rooms.stream()
        .filter(room -> room.pool().isThin() && room.availableBytes().isPresent())
        .filter(room -> room.largestVolumeBytes().equals(room.availableBytes()))
        .max(Comparator.comparingLong(room -> room.availableBytes().orElseThrow()))
        .map(Room::pool)
        .filter(pool -> pool.totalBytes().isPresent() && pool.promisedBytes().orElse(0) > 0)
        .map(
            pool ->
                "the class has an overcommit limit, and its pool of %s has promised %s to other volumes"
                    .formatted(
                        format(pool.totalBytes().orElseThrow()),
                        format(pool.promisedBytes().orElseThrow())));
  }

  /** Rounds down to a size that a claim can ask for, and keeps at least three digits. */
  public static String format(long bytes) {
    long unit =
        LongStream.of(1024 * Sizes.GIB, Sizes.GIB)
            .filter(each -> bytes / each >= 100)
            .findFirst()
            .orElse(bytes >= Sizes.MIB ? Sizes.MIB : 1);
    return Sizes.format(bytes - bytes % unit);
  }

  /**
   * Returns the largest room if no pool takes the request; empty if one may, or nobody can tell.
   */
  public static Optional<String> ifTooSmallFor(VolumeSpec request, Volumes volumes) {
    List<Room> rooms;
    try {
      rooms = volumes.withTimeout(PATIENCE).room(request);
    } catch (StorageException e) {
      return Optional.empty();
    }
    return rooms.stream()
        .map(room -> room.largestVolumeBytes().orElse(Long.MAX_VALUE))
        .max(Long::compare)
        .filter(largest -> largest < request.sizeBytes())
        .map(RoomOnOffer::describe);
  }

  /** Fails only if it is known that no pool takes the request. */
  public static void requireFor(VolumeSpec request, Volumes volumes) {
    Optional<String> room = ifTooSmallFor(request, volumes);
    if (room.isPresent()) {
      throw ErrorKind.NO_ROOM.error(
          "%s fits nowhere; %s", Sizes.format(request.sizeBytes()), room.get());
    }
  }

  /** Adds the largest room to a back end's own refusal of a size. */
  public static StorageException addTo(
      StorageException refusal, VolumeSpec request, Volumes volumes) {
    boolean aboutSize =
        refusal.kind() == ErrorKind.NO_ROOM || refusal.kind() == ErrorKind.OUT_OF_RANGE;
    if (!aboutSize || isToldIn(String.valueOf(refusal.getMessage()))) {
      return refusal;
    }
    return ifTooSmallFor(request, volumes)
        .map(room -> refusal.kind().error("%s; %s", refusal.getMessage(), room).withCause(refusal))
        .orElse(refusal);
  }
}
