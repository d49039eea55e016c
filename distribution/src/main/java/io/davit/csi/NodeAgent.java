package io.davit.csi;

import static java.util.Objects.requireNonNull;

import io.davit.api.StorageException;
import io.davit.api.host.Commands;
import io.davit.api.host.Mounts;
import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.DavitListener;
import io.davit.core.PluginStatus;
import io.davit.core.kubernetes.KubernetesCluster;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves each plugin that mounts to kubelet, and follows the plugins as they come and go. */
public final class NodeAgent implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(NodeAgent.class);
  private static final Duration PLUGIN_WATCH = Duration.ofSeconds(2);
  private static final Duration SOCKET_WATCH = Duration.ofSeconds(30);
  private static final Duration BROKEN_HOST_WATCH = Duration.ofSeconds(5);

  private final Path kubeletDirectory;
  private final VolumeLookup lookup;
  private final Semaphore changes = new Semaphore(0);
  private final AtomicReference<Mounts> mounts = new AtomicReference<>();
  private final Map<String, KubeletDriver> drivers = new ConcurrentHashMap<>();
  private final Map<String, StagedVolumes> staged = new ConcurrentHashMap<>();
  private final Map<String, String> lastProblems = new HashMap<>();
  private final Davit runtime;
  private final HostCheck host;
  private final Sockets sockets = new Sockets();
  private final Thread keeper;
  private volatile List<String> unserved = List.of();
  private volatile boolean closed;
  private @Nullable MountWatch watch;

  private NodeAgent(
      DavitBuilder builder, Path kubeletDirectory, VolumeLookup lookup, Duration socketWatch) {
    keeper = new Thread(() -> keep(socketWatch), "davit-node-agent");
    this.kubeletDirectory = kubeletDirectory;
    this.lookup = lookup;
    Semaphore signal = changes;
    AtomicReference<Mounts> seen = mounts;
    AtomicReference<Commands> commands = new AtomicReference<>();
    runtime =
        builder
            .copy()
            .watchPlugins(PLUGIN_WATCH)
            .listener(
                new DavitListener() {
                  @Override
                  public void pluginChanged(PluginStatus plugin) {
                    signal.release();
                  }
                })
            .decorate(Mounts.class, service -> seen.updateAndGet(unused -> service))
            .decorate(Commands.class, service -> commands.updateAndGet(unused -> service))
            .build();
    host = new HostCheck(requireNonNull(commands.get()));
  }

  /** Starts serving. It fails if no driver can be served although there is one to serve. */
  public static NodeAgent start(DavitBuilder builder, Path kubeletDirectory, VolumeLookup lookup) {
    return start(builder, kubeletDirectory, lookup, SOCKET_WATCH);
  }

  static NodeAgent start(
      DavitBuilder builder, Path kubeletDirectory, VolumeLookup lookup, Duration socketWatch) {
    NodeAgent agent = new NodeAgent(builder, kubeletDirectory, lookup, socketWatch);
    try {
      // The drivers register on an unusable host too, so that a pod's events name the cause.
      agent.host.run();
      List<StorageException> failures = agent.reconcile();
      if (!failures.isEmpty() && failures.size() == agent.drivers.size()) {
        throw failures.get(0);
      }
    } catch (RuntimeException e) {
      agent.close();
      throw e;
    }
    agent.keeper.setDaemon(true);
    agent.keeper.start();
    return agent;
  }

  /** Starts to check and repair the mounts. In a cluster, the claims get events. */
  public synchronized void watchMounts(
      MeterRegistry registry, Duration interval, Optional<KubernetesCluster> cluster) {
    MountOwners owners =
        cluster
            .<MountOwners>map(found -> new ClusterOwners(found.node(runtime.nodeName())))
            .orElse(MountOwners.NONE);
    watch = mountWatch(owners, registry, interval).start();
  }

  MountWatch mountWatch(MountOwners owners, MeterRegistry registry, Duration interval) {
    return new MountWatch(
        runtime, plugin -> Optional.ofNullable(staged.get(plugin)), owners, registry, interval);
  }

  public boolean isAlive() {
    return keeper.isAlive();
  }

  public boolean isReady() {
    return whyNotReady().isEmpty();
  }

  /**
   * Returns nothing once the host can mount, every enabled plugin has loaded, and kubelet has
   * accepted every driver. Anyone may read the reasons, so a plugin's own error stays in the log.
   */
  public List<String> whyNotReady() {
    if (closed) {
      return List.of("the agent is stopping");
    }
    List<String> reasons = new ArrayList<>();
    host.problem().ifPresent(cause -> reasons.add("no volume can be mounted here: " + cause));
    unserved.forEach(plugin -> reasons.add(plugin + " cannot be served; the log says why"));
    drivers.forEach(
        (key, driver) -> {
          if (!driver.isRegistered()) {
            reasons.add("kubelet has not accepted " + key);
          }
        });
    return reasons;
  }

  /** Deregisters, and waits a while for calls under way. Mounts stay up. */
  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      Optional.ofNullable(watch).ifPresent(MountWatch::close);
      drivers.values().forEach(KubeletDriver::close);
    }
    changes.release();
    sockets.close();
    runtime.close();
  }

  private void keep(Duration socketWatch) {
    while (!closed) {
      try {
        long millis =
            host.problem().isEmpty()
                ? socketWatch.toMillis()
                : Math.min(socketWatch.toMillis(), BROKEN_HOST_WATCH.toMillis());
        boolean changed = changes.tryAcquire(millis, TimeUnit.MILLISECONDS);
        changes.drainPermits();
        reconcile();
        if (!changed && !closed) {
          host.run();
        }
      } catch (InterruptedException e) {
        return;
      } catch (RuntimeException e) {
        LOG.error("cannot follow the plugins", e);
      }
    }
  }

  private synchronized List<StorageException> reconcile() {
    if (closed) {
      return List.of();
    }
    // By id as well as name: a driver that passes from one plugin to another is a new driver.
    Map<String, PluginStatus> wanted = new TreeMap<>();
    // Asked first, so that a plugin that loads in between is registered before it counts as ready.
    List<PluginStatus> failed = runtime.failedPlugins();
    for (PluginStatus plugin : runtime.plugins()) {
      if (plugin.state() == PluginStatus.State.LOADED
          && plugin.capabilities().contains(Capability.MOUNT)) {
        wanted.put(plugin.info().driverName() + " (plugin " + plugin.id() + ")", plugin);
      }
    }
    for (String key : List.copyOf(drivers.keySet())) {
      if (!wanted.containsKey(key)) {
        requireNonNull(drivers.remove(key)).close();
        LOG.info("{}: withdrawn from kubelet", key);
      }
    }
    staged.keySet().retainAll(wanted.values().stream().map(PluginStatus::id).toList());
    List<StorageException> failures = new ArrayList<>();
    wanted.forEach(
        (key, plugin) -> {
          try {
            drivers.computeIfAbsent(key, unused -> driverFor(plugin)).keepServing();
            lastProblems.remove(key);
          } catch (StorageException e) {
            failures.add(e);
            if (!e.getMessage().equals(lastProblems.put(key, e.getMessage()))) {
              LOG.error("{}: {}", key, e.getMessage());
            }
          }
        });
    // A rolling upgrade must stop at a jar that cannot serve its volumes.
    unserved =
        Stream.concat(
                failed.stream().map(plugin -> "plugin " + plugin.id()),
                wanted.keySet().stream().filter(key -> !drivers.containsKey(key)))
            .toList();
    return failures;
  }

  private KubeletDriver driverFor(PluginStatus plugin) {
    Driver driver = new Driver(runtime, plugin);
    ClientQuirks quirks = new KubeletQuirks(requireNonNull(mounts.get()));
    NodeService service = new NodeService(driver, lookup, quirks);
    staged.put(plugin.id(), service.volumes());
    return new KubeletDriver(driver, service, sockets, kubeletDirectory);
  }
}
