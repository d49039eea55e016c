package io.davit.csi;

import io.davit.api.Pool;
import io.davit.api.StorageException;
import io.davit.core.Capability;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.micrometer.PoolMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.util.NamedThreadFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps the metrics of a driver's pools fresh. A CSI server sees no classes, so it asks for the
 * parameters that its clients have used. Each question has a thread of its own, so that a back end
 * that hangs delays no other, and no scrape.
 */
final class PoolWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PoolWatch.class);
  private static final Duration TIMEOUT = Duration.ofSeconds(30);
  private static final int MOST_CLASSES = 64;
  private static final String CLIENTS_KEYS = "csi.storage.k8s.io/pv";

  private final Driver driver;
  private final ThreadFactory threads = new NamedThreadFactory("davit-pools");
  private final ScheduledExecutorService clock = Executors.newScheduledThreadPool(1, threads);
  private final ExecutorService askers = Executors.newCachedThreadPool(threads);

  /** The one that was used last comes last. */
  private final Set<Map<String, String>> classes = new LinkedHashSet<>();

  private final Set<Map<String, String>> asking = new HashSet<>();
  private @Nullable PoolMetrics metrics;

  PoolWatch(Driver driver) {
    this.driver = driver;
  }

  /** Begins with the plugin's defaults, which name a pool if it needs no server. */
  synchronized void start(MeterRegistry registry, Duration interval) {
    metrics = new PoolMetrics(registry);
    add(Map.of());
    long millis = interval.toMillis();
    Future<?> unused =
        clock.scheduleWithFixedDelay(this::askAll, millis, millis, TimeUnit.MILLISECONDS);
  }

  synchronized void add(Map<String, String> given) {
    if (metrics == null) {
      return;
    }
    Map<String, String> parameters = new HashMap<>(given);
    // These name one volume and its claim.
    parameters.keySet().removeIf(key -> key.startsWith(CLIENTS_KEYS));
    boolean known = classes.remove(parameters);
    classes.add(parameters);
    if (classes.size() > MOST_CLASSES) {
      Map<String, String> oldest = classes.iterator().next();
      classes.remove(oldest);
      metrics.forget(oldest);
    }
    if (!known) {
      askSoon(parameters);
    }
  }

  private synchronized void askAll() {
    classes.forEach(this::askSoon);
  }

  private void askSoon(Map<String, String> parameters) {
    if (metrics != null && asking.add(parameters)) {
      askers.execute(() -> show(parameters, ask(parameters)));
    }
  }

  private List<Pool> ask(Map<String, String> parameters) {
    try {
      if (!driver.can(Capability.REPORT_CAPACITY)) {
        return List.of();
      }
      VolumeSpec spec = VolumeSpec.builder("room", driver.name()).parameters(parameters).build();
      return driver.runtime().withTimeout(TIMEOUT).room(spec).stream().map(Room::pool).toList();
    } catch (StorageException e) {
      LOG.debug("{}: the room of a pool is not known: {}", driver.name(), e.getMessage());
      return List.of();
    }
  }

  private synchronized void show(Map<String, String> parameters, List<Pool> pools) {
    asking.remove(parameters);
    if (metrics != null && classes.contains(parameters)) {
      boolean onThisNode = !pools.isEmpty() && driver.info().isNodeLocal();
      metrics.report(parameters, driver.id(), onThisNode ? driver.runtime().nodeName() : "", pools);
    }
  }

  @Override
  public synchronized void close() {
    clock.shutdownNow();
    askers.shutdownNow();
    if (metrics != null) {
      metrics.close();
      metrics = null;
    }
  }
}
