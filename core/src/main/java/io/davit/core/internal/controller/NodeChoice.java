package io.davit.core.internal.controller;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.Pool;
import io.davit.api.StorageException;
import io.davit.core.Capability;
import io.davit.core.PluginStatus;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.controller.NodeWatches.DriverNode;
import io.davit.core.internal.controller.PolledRooms.Outcome;
import io.davit.core.internal.controller.PolledRooms.Reading;
import io.davit.core.internal.controller.PolledRooms.Site;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.NodeSegment;
import io.davit.core.internal.support.Topologies;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Picks the node of a node-local volume that no scheduler places: the one with the most room.
 *
 * <p>The polled figures lag behind a burst of claims, so each pick counts against its node for a
 * while. That only orders the nodes. Whether a volume fits is for its node to say, and a node that
 * refuses is passed over at the next try.
 */
final class NodeChoice {
  private final ReconcileContext context;
  private final Timing timing;

  /** By the volume's name. */
  private final Cache<String, Pick> picks;

  private final Cache<Refusal, StorageException> refusals;

  private record Pick(String driver, String node, long sizeBytes) {}

  private record Refusal(String volume, String node) {}

  NodeChoice(ReconcileContext context) {
    this.context = context;
    timing = context.settings().timing();
    picks = keptFor(timing.patience());
    refusals = keptFor(timing.roomPoll());
  }

  /** Returns empty while a node's first answer is awaited, and fails if no node will do. */
  Optional<String> choose(
      ClaimObject claim,
      ClassObject storageClass,
      VolumeSpec spec,
      PluginStatus plugin,
      List<DriverNode> running) {
    String driver = plugin.info().driverName();
    Map<String, Reading> polled = new HashMap<>();
    for (Reading reading : context.state().rooms.find(storageClass.name()).orElse(List.of())) {
      reading.site().node().ifPresent(node -> polled.put(node, reading));
    }
    boolean reports = plugin.capabilities().contains(Capability.REPORT_CAPACITY);
    List<Reading> readings = new ArrayList<>();
    for (DriverNode node : candidates(claim, spec, driver, running)) {
      Site site = Site.onNode(node.name());
      readings.add(
          polled.getOrDefault(
              node.name(), Reading.of(site, reports ? Outcome.PENDING : Outcome.UNKNOWN)));
    }
    if (readings.stream().anyMatch(reading -> reading.outcome() == Outcome.PENDING)) {
      return Optional.empty();
    }
    List<Reading> working = readings.stream().filter(Reading::works).toList();
    if (working.isEmpty()) {
      // The poll keeps no error, and this one names the cause.
      working = List.of(askNow(spec, readings.get(0).site()));
    }
    // A refusal only bridges the time until the poll shows it, and must not outlast that shortage.
    working.stream()
        .filter(reading -> reading.limitBytes() < spec.sizeBytes())
        .forEach(reading -> refusals.invalidate(new Refusal(spec.name(), nodeOf(reading))));
    List<Reading> fitting =
        working.stream()
            .filter(reading -> reading.limitBytes() >= spec.sizeBytes())
            .filter(reading -> refusalBy(reading, spec).isEmpty())
            .toList();
    if (fitting.isEmpty()) {
      throw noRoom(claim, spec, working);
    }
    return Optional.of(pick(spec, driver, fitting));
  }

  /** Asks a node for its room now, and fails with the cause if it cannot say. */
  void requireWorking(VolumeSpec spec, String node) {
    Reading unused = askNow(spec, Site.onNode(node));
  }

  void refused(VolumeSpec spec, StorageException error) {
    picks.invalidate(spec.name());
    refusals.put(new Refusal(spec.name(), spec.selectedNode().orElseThrow()), error);
  }

  /** A pod follows its volume, so a node that takes few pods is chosen only if all are such. */
  private static List<DriverNode> candidates(
      ClaimObject claim, VolumeSpec spec, String driver, List<DriverNode> running) {
    List<DriverNode> nodes =
        running.stream()
            .filter(DriverNode::usable)
            .filter(node -> NodeSegment.of(node.name()).includes(node.labels()))
            .filter(node -> Topologies.include(spec.requisiteTopologies(), node.labels()))
            .toList();
    if (nodes.isEmpty()) {
      throw ErrorKind.UNAVAILABLE.error(
          "no node that the class allows is ready, uncordoned and runs the driver %s", driver);
    }
    // A claim's author may name one of these nodes, as a pod's author could.
    return ifAny(
        ifAny(nodes, node -> !node.tainted()),
        node -> claim.selectedNode().equals(Optional.of(node.name())));
  }

  private synchronized String pick(VolumeSpec spec, String driver, List<Reading> fitting) {
    picks.invalidate(spec.name());
    Map<String, Double> picked = new HashMap<>();
    for (Pick pick : picks.asMap().values()) {
      if (pick.driver().equals(driver)) {
        picked.merge(pick.node(), (double) pick.sizeBytes(), Double::sum);
      }
    }
    Comparator<Reading> byRoom =
        Comparator.comparingDouble(one -> unpromised(one) - picked.getOrDefault(nodeOf(one), 0.0));
    String node =
        ifAny(fitting, reading -> reading.fittingBytes() >= spec.sizeBytes()).stream()
            .max(byRoom.thenComparing(one -> Names.digest(spec.name() + nodeOf(one), 8)))
            .map(NodeChoice::nodeOf)
            .orElseThrow();
    picks.put(spec.name(), new Pick(driver, node, spec.sizeBytes()));
    return node;
  }

  /** Returns 0 if the room is not known, and less than 0 for a pool that has promised too much. */
  private static double unpromised(Reading reading) {
    return reading.rooms().stream().mapToDouble(NodeChoice::unpromised).max().orElse(0);
  }

  /** An empty volume takes nothing from a thin pool's free space, but will. */
  private static double unpromised(Room room) {
    Pool pool = room.pool();
    long available = room.availableBytes().orElse(0);
    boolean unlimited = pool.isThin() && room.availableBytes().equals(pool.freeBytes());
    return unlimited && pool.totalBytes().isPresent() && pool.promisedBytes().isPresent()
        ? Math.min(available, pool.totalBytes().getAsLong() - pool.promisedBytes().getAsLong())
        : available;
  }

  private StorageException noRoom(ClaimObject claim, VolumeSpec spec, List<Reading> readings) {
    Reading best =
        readings.stream()
            .map(one -> one.limitBytes() < spec.sizeBytes() ? one : askNow(spec, one.site()))
            .max(Comparator.comparingLong(Reading::limitBytes))
            .orElseThrow();
    return refusalBy(best, spec)
        .filter(error -> best.limitBytes() >= spec.sizeBytes())
        .orElseGet(() -> new NoRoom(claim, best));
  }

  private Optional<StorageException> refusalBy(Reading reading, VolumeSpec spec) {
    return Optional.ofNullable(refusals.getIfPresent(new Refusal(spec.name(), nodeOf(reading))));
  }

  private Reading askNow(VolumeSpec spec, Site site) {
    VolumeSpec there =
        spec.toBuilder()
            .selectedNode(site.node().orElseThrow())
            .preferredTopologies(site.place().stream().toList())
            .build();
    try {
      return new Reading(
          site, Outcome.ANSWERED, context.volumes().withTimeout(timing.memory()).room(there));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.UNSUPPORTED) {
        throw e;
      }
      return Reading.of(site, Outcome.UNKNOWN);
    }
  }

  private static String nodeOf(Reading reading) {
    return reading.site().node().orElseThrow();
  }

  /** Returns those that pass a test, or all if none does. */
  private static <T> List<T> ifAny(List<T> all, Predicate<T> test) {
    List<T> passing = all.stream().filter(test).toList();
    return passing.isEmpty() ? all : passing;
  }

  private static <K, V> Cache<K, V> keptFor(Duration time) {
    return Caffeine.newBuilder().expireAfterWrite(time).executor(Runnable::run).build();
  }
}
