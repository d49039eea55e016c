package io.davit.core.internal.controller;

import io.davit.api.Topology;
import io.davit.core.Room;
import io.davit.core.internal.objects.NodeSegment;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.ConcurrentHashMap;

/** What the back ends last said of each class's room. Reading it asks no back end. */
final class PolledRooms {
  private final Map<String, List<Reading>> byClass = new ConcurrentHashMap<>();

  /**
   * A place from which a class's room is asked for.
   *
   * @param place empty for the whole cluster
   * @param node the node whose agent answers, for a node-local plugin
   */
  record Site(Optional<Topology> place, Optional<String> node) {
    static final Site EVERYWHERE = new Site(Optional.empty(), Optional.empty());

    static Site onNode(String name) {
      return new Site(Optional.of(NodeSegment.of(name)), Optional.of(name));
    }

    /** Returns words that follow a figure, such as {@code " on node a"}. */
    String where() {
      return node.map(name -> " on node " + name)
          .or(() -> place.map(segments -> " in " + segments))
          .orElse("");
    }
  }

  enum Outcome {
    /** It is being asked for the first time. */
    PENDING,
    /** Its first answer is overdue, and nothing waits for it any longer. */
    LATE,
    ANSWERED,
    /** The back end cannot tell. */
    UNKNOWN,
    /** The back end, its disk or its node is not there, or it did not answer in time. */
    FAILED
  }

  /**
   * One site's last answer.
   *
   * @param rooms one for each pool; empty unless it answered
   */
  record Reading(Site site, Outcome outcome, List<Room> rooms) {
    static final long NO_LIMIT = Long.MAX_VALUE;

    static Reading of(Site site, Outcome outcome) {
      return new Reading(site, outcome, List.of());
    }

    boolean works() {
      return outcome == Outcome.ANSWERED || outcome == Outcome.UNKNOWN;
    }

    /** Returns whether it has given an answer or a failure. */
    boolean isSettled() {
      return works() || outcome == Outcome.FAILED;
    }

    /** Returns whether work that has failed at this site may now succeed. */
    boolean improvesOn(Reading earlier) {
      return works() && (earlier.outcome == Outcome.FAILED || limitBytes() > earlier.limitBytes());
    }

    /** Returns the size past which a volume is refused here, or {@link #NO_LIMIT}. */
    long limitBytes() {
      return Room.largestIn(rooms).orElse(NO_LIMIT);
    }

    /** Returns the largest volume that could also be filled here, or {@link #NO_LIMIT}. */
    long fittingBytes() {
      return rooms.stream()
          .mapToLong(
              room ->
                  Math.min(
                      room.largestVolumeBytes().orElse(NO_LIMIT),
                      room.availableBytes().orElse(NO_LIMIT)))
          .max()
          .orElse(NO_LIMIT);
    }

    OptionalLong availableBytes() {
      return Room.availableIn(rooms);
    }
  }

  /**
   * Returns a reading for each site that the class allows and that has a node with the driver;
   * empty for a class that is not polled, or not yet.
   */
  Optional<List<Reading>> find(String className) {
    return Optional.ofNullable(byClass.get(className));
  }

  Optional<Reading> onNode(String className, String nodeName) {
    return at(className, Site.onNode(nodeName));
  }

  Optional<Reading> at(String className, Site site) {
    return find(className).orElse(List.of()).stream()
        .filter(reading -> reading.site().equals(site))
        .findAny();
  }

  void put(String className, List<Reading> readings) {
    byClass.put(className, List.copyOf(readings));
  }

  void remove(String className) {
    byClass.remove(className);
  }
}
