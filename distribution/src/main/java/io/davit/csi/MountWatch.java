package io.davit.csi;

import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.MountHealth;
import io.davit.core.Node;
import io.davit.csi.MountOwners.Notice;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.util.NamedThreadFactory;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Looks at the volumes that CSI clients have staged, reports their faults and mends them. One
 * thread looks, and never waits long. A repair takes the volume's lock as the client's own calls
 * do, and checks again under it, so it never brings back what was unpublished or unstaged.
 */
final class MountWatch implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(MountWatch.class);

  /** Measuring takes a few programs for each volume. */
  private static final int MEASUREMENTS_PER_LOOK = 8;

  private final Davit runtime;
  private final Node node;
  private final Function<String, Optional<StagedVolumes>> drivers;
  private final MountOwners owners;
  private final MeterRegistry registry;
  private final Duration interval;
  private final Map<List<String>, WatchedMount> mounts = new HashMap<>();

  private final ThreadFactory threads = new NamedThreadFactory("davit-mounts");
  private final ScheduledExecutorService clock = Executors.newScheduledThreadPool(1, threads);
  private final ExecutorService firstTries = pool(8);
  private final ExecutorService laterTries = pool(4);
  private final ExecutorService measurements = pool(2);
  private final ExecutorService claimLookups = pool(2);

  /** One thread keeps the events in order. */
  private final ExecutorService events = pool(1);

  private String lastFailure = "";
  private int failedLooks;
  private volatile boolean closed;

  /**
   * Takes each driver's volumes by plugin id. A volume of a plugin that is not served is left
   * alone.
   */
  MountWatch(
      Davit runtime,
      Function<String, Optional<StagedVolumes>> drivers,
      MountOwners owners,
      MeterRegistry registry,
      Duration interval) {
    this.runtime = runtime;
    this.drivers = drivers;
    this.owners = owners;
    this.registry = registry;
    this.interval = interval;
    node = runtime.node();
  }

  MountWatch start() {
    Future<?> unused =
        clock.scheduleWithFixedDelay(this::look, 0, interval.toMillis(), TimeUnit.MILLISECONDS);
    return this;
  }

  void look() {
    try {
      long began = System.nanoTime();
      see(node.health(), began);
      lastFailure = "";
      failedLooks = 0;
    } catch (RuntimeException e) {
      String failure = Objects.toString(e.getMessage(), e.toString());
      if (!closed && !failure.equals(lastFailure)) {
        LOG.error("cannot check the mounts: {}", failure, e instanceof StorageException ? null : e);
      }
      lastFailure = failure;
      if (++failedLooks >= MountHistory.UNAVAILABLE_LOOKS) {
        hideMeters();
      }
    }
  }

  /** What was true some looks ago must not read as "up". */
  private synchronized void hideMeters() {
    mounts.values().forEach(WatchedMount::hideMeters);
  }

  private synchronized void see(List<MountHealth> all, long began) {
    if (closed) {
      return;
    }
    Map<List<String>, WatchedMount> missing = new HashMap<>(mounts);
    for (MountHealth health : all) {
      String handle = health.staged().volume().handle();
      Optional<StagedVolumes> volumes = drivers.apply(health.pluginId());
      // A command that shares the home has mounted it, and may be copying from it.
      if (volumes.isEmpty()
          || health.staged().stagingPath().startsWith(runtime.home().resolve("staging"))) {
        continue;
      }
      List<String> key = List.of(health.pluginId(), handle);
      missing.remove(key);
      if (health.staged().targets().isEmpty() && volumes.get().isBusy(handle)) {
        // It is on its way in or out.
        continue;
      }
      StagedMemory memory = volumes.get().memoryOf(handle);
      WatchedMount mount = mounts.get(key);
      if (mount == null || !mount.isOf(memory)) {
        Optional.ofNullable(mount).ifPresent(WatchedMount::drop);
        mount = new WatchedMount(this, volumes.get(), memory, health);
        mounts.put(key, mount);
      }
      mount.see(health, began);
    }
    missing.forEach(
        (key, mount) -> {
          if (!mount.isRepairing()) {
            mount.drop();
            mounts.remove(key);
          }
        });
    // Nobody reads a registry that passes its meters on to none.
    if (!(registry instanceof CompositeMeterRegistry composite
        && composite.getRegistries().isEmpty())) {
      measureTheOldest();
    }
  }

  private void measureTheOldest() {
    long underWay = mounts.values().stream().filter(WatchedMount::isMeasuring).count();
    mounts.values().stream()
        .flatMap(mount -> mount.usageOverdue().map(age -> Map.entry(mount, age)).stream())
        .sorted(Map.Entry.<WatchedMount, Long>comparingByValue().reversed())
        .limit(Math.max(0, MEASUREMENTS_PER_LOOK - underWay))
        .forEach(due -> due.getKey().startMeasuring());
  }

  void tell(String volume, Notice notice) {
    events.execute(
        () -> {
          try {
            owners.tell(volume, notice);
          } catch (StorageException e) {
            LOG.warn("volume {}: an event was not written: {}", volume, e.getMessage());
          }
        });
  }

  /** Volumes whose servers stay down must not keep a newly dead one waiting. */
  Executor repairs(boolean isRepeat) {
    return isRepeat ? laterTries : firstTries;
  }

  Executor measurements() {
    return measurements;
  }

  Executor claimLookups() {
    return claimLookups;
  }

  MountOwners owners() {
    return owners;
  }

  MeterRegistry registry() {
    return registry;
  }

  Duration interval() {
    return interval;
  }

  String node() {
    return runtime.nodeName();
  }

  boolean isClosed() {
    return closed;
  }

  private ExecutorService pool(int size) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            size,
            size,
            1,
            TimeUnit.MINUTES,
            new LinkedBlockingQueue<>(),
            threads,
            new ThreadPoolExecutor.DiscardPolicy());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  /** A repair that this cuts short goes on after the next start. */
  @Override
  public synchronized void close() {
    closed = true;
    List.of(clock, firstTries, laterTries, measurements, claimLookups, events)
        .forEach(ExecutorService::shutdownNow);
    mounts.values().forEach(WatchedMount::drop);
    mounts.clear();
  }
}
