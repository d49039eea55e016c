package io.davit.core.internal.controller;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.PluginStatus;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.controller.NodeWatches.DriverNode;
import io.davit.core.internal.controller.PolledRooms.Reading;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.support.Threads;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells the scheduler where each delayed class has room, on a thread of its own.
 *
 * <p>Once a CSIDriver has {@code storageCapacity}, a class with no object is placed nowhere. So the
 * flag is set after the objects are written, and cleared before they are removed or when they are
 * refused. The scheduler finds the CSIDriver by a class's {@code provisioner}, so a class that
 * names its plugin in another way needs no object.
 */
final class CapacityPublisher implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(CapacityPublisher.class);

  private final ReconcileContext context;
  private final Timing timing;
  private final UnplacedClaims unplaced;
  private final HeldClaims held;
  private final ScheduledExecutorService clock =
      Executors.newSingleThreadScheduledExecutor(Threads.named("controller-capacity"));
  private final AtomicBoolean changed = new AtomicBoolean();
  private final AtomicBoolean doubted = new AtomicBoolean();

  /** The drivers whose last pass failed. They wait until the objects are read again. */
  private final Set<String> failed = new HashSet<>();

  /** What was refused, and has been logged. */
  private final Set<String> refused = new HashSet<>();

  private @Nullable CapacityObjects objects;
  private long nextRead = System.nanoTime();

  CapacityPublisher(ReconcileContext context) {
    this.context = context;
    timing = context.settings().timing();
    unplaced = new UnplacedClaims(context);
    held = new HeldClaims(context);
  }

  synchronized void start() {
    if (!clock.isShutdown()) {
      Future<?> unused =
          clock.scheduleWithFixedDelay(
              this::tick, 0, timing.roomTick().toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  void publishSoon() {
    changed.set(true);
  }

  /** Has the cluster's objects read again first, as a new class may come with a new CSIDriver. */
  void rereadSoon() {
    doubted.set(true);
  }

  private void tick() {
    if (doubted.getAndSet(false) || System.nanoTime() - nextRead >= 0) {
      nextRead = System.nanoTime() + timing.roomPoll().toNanos();
      objects = null;
      failed.clear();
      changed.set(true);
      attempt(
          "any class",
          () -> objects = CapacityObjects.read(context.api(), context.settings().namespace()));
    }
    if (held.look()) {
      changed.set(true);
    }
    CapacityObjects known = objects;
    if (known == null || !changed.getAndSet(false)) {
      return;
    }
    Set<String> drivers = new TreeSet<>(known.drivers());
    for (PluginStatus plugin : context.runtime().plugins()) {
      if (plugin.state() == PluginStatus.State.LOADED) {
        drivers.add(plugin.info().driverName());
      }
    }
    drivers.removeAll(failed);
    for (String driver : drivers) {
      if (!attempt(driver, () -> publish(known, driver))) {
        failed.add(driver);
      }
    }
  }

  private boolean attempt(String subject, Runnable work) {
    try {
      work.run();
      refused.remove(subject);
      return true;
    } catch (StorageException e) {
      if (!isRefusal(e)) {
        // The rest of the controller reports an API server that does not answer.
        LOG.debug("cannot publish the room of {}: {}", subject, EventRecorder.forOperator(e));
        nextRead = System.nanoTime() + timing.firstRetry().toNanos();
      } else if (refused.add(subject)) {
        LOG.warn(
            "the scheduler is not told the room of {}: {}", subject, EventRecorder.forOperator(e));
      }
    } catch (RuntimeException e) {
      LOG.error("publishing the room of {} failed unexpectedly", subject, e);
    }
    return false;
  }

  private static boolean isRefusal(StorageException error) {
    return error.kind() == ErrorKind.DENIED || error.kind() == ErrorKind.INVALID;
  }

  private void publish(CapacityObjects known, String driver) {
    Optional<PluginStatus> plugin =
        RoomPoller.reporter(context, driver)
            .filter(found -> found.info().driverName().equals(driver));
    List<ClassObject> classes =
        context.state().classes.all().stream()
            .filter(one -> one.waitsForConsumer() && one.provisioner().equals(driver))
            .toList();
    // Where the node matters the flag is set in advance, so that a class which comes together with
    // its pods is not placed blindly.
    boolean needed =
        plugin.isPresent()
            && (!classes.isEmpty() || RoomSites.differ(plugin.get(), context.settings()));
    if (!needed || !known.hasCsiDriver(driver)) {
      if (!classes.isEmpty() || known.drivers().contains(driver)) {
        known.setHeeded(driver, false);
        known.removeAllBut(driver, any -> false);
      }
      return;
    }
    Set<String> names = new HashSet<>();
    Set<String> unsurveyed = new HashSet<>();
    boolean complete = true;
    for (ClassObject storageClass : classes) {
      String className = storageClass.name();
      Optional<List<Reading>> readings = context.state().rooms.find(className);
      if (readings.isEmpty()) {
        unsurveyed.add(className);
        continue;
      }
      readings.get().forEach(one -> names.add(CapacityObjects.name(driver, className, one.site())));
      complete &= publish(known, storageClass, readings.get());
    }
    if (complete && unsurveyed.isEmpty()) {
      known.setHeeded(driver, true);
    }
    known.removeAllBut(
        driver,
        object ->
            names.contains(Meta.name(object))
                || unsurveyed.contains(object.path("storageClassName").asText()));
  }

  /** Returns whether each site has its object. One that is not yet heard keeps what it had. */
  private boolean publish(CapacityObjects known, ClassObject storageClass, List<Reading> readings) {
    String driver = storageClass.provisioner();
    Set<String> closed =
        context.state().nodes.running(driver).stream()
            .filter(node -> !node.usable() || node.tainted())
            .map(DriverNode::name)
            .collect(Collectors.toSet());
    List<RoomOffer> offers =
        held.admit(
            storageClass.name(),
            RoomOffer.of(readings, site -> site.node().filter(closed::contains).isEmpty()));
    try {
      offers.forEach(offer -> known.put(driver, storageClass.name(), offer));
    } catch (StorageException e) {
      if (isRefusal(e)) {
        known.setHeeded(driver, false);
      }
      throw e;
    }
    if (readings.stream().allMatch(Reading::isSettled)) {
      unplaced.tell(storageClass, offers);
    }
    return offers.size() == readings.size();
  }

  @Override
  public synchronized void close() {
    clock.shutdownNow();
  }
}
