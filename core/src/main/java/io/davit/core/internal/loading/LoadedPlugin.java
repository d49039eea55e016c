package io.davit.core.internal.loading;

import io.davit.api.Attacher;
import io.davit.api.CapacityReporter;
import io.davit.api.Cloner;
import io.davit.api.ErrorKind;
import io.davit.api.Expander;
import io.davit.api.Lister;
import io.davit.api.Mounter;
import io.davit.api.NodeExpander;
import io.davit.api.NodeLocator;
import io.davit.api.PathKeeper;
import io.davit.api.PluginInfo;
import io.davit.api.Provisioner;
import io.davit.api.Restorer;
import io.davit.api.SnapshotLister;
import io.davit.api.Snapshotter;
import io.davit.api.SourceReader;
import io.davit.api.StoragePlugin;
import io.davit.api.UsageReporter;
import io.davit.core.Capability;
import io.davit.core.PluginStatus;
import io.davit.core.internal.support.Threads;
import java.util.Collections;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A working plugin. Its calls run on threads of its own, which end with it, so nothing that it
 * leaves on a thread outlives it. Once retired it takes no new call, and closes after the last.
 */
public final class LoadedPlugin {
  private static final Logger LOG = LoggerFactory.getLogger(LoadedPlugin.class);
  static final String DRIVER_SUFFIX = ".davit.io";

  private final PluginSource source;
  private final PluginSource.Code code;
  private final StoragePlugin plugin;
  private final ExecutorService workers;
  private final PluginInfo info;
  private final Map<Class<?>, Object> parts = new HashMap<>();
  private final Set<Capability> capabilities = EnumSet.noneOf(Capability.class);
  private final Optional<String> sourceField;
  private final Set<Thread> busyThreads = ConcurrentHashMap.newKeySet();
  private volatile Runnable afterClose = () -> {};
  private int callsInFlight;
  private boolean retired;

  LoadedPlugin(
      PluginSource source, PluginSource.Code code, StoragePlugin plugin, ExecutorService workers) {
    this.source = source;
    this.code = code;
    this.plugin = plugin;
    this.workers = workers;
    info = plugin.info();
    sourceField = plugin.sourceReader().map(SourceReader::field);
    checkNames();
    offer(Capability.PROVISION, Provisioner.class, plugin.provisioner());
    offer(Capability.EXPAND, Expander.class, plugin.expander());
    offer(Capability.ATTACH, Attacher.class, plugin.attacher());
    offer(Capability.MOUNT, Mounter.class, plugin.mounter());
    offer(Capability.EXPAND_ON_NODE, NodeExpander.class, plugin.nodeExpander());
    offer(Capability.LIST, Lister.class, plugin.lister());
    offer(Capability.READ_SOURCE, SourceReader.class, plugin.sourceReader());
    offer(Capability.SNAPSHOT, Snapshotter.class, plugin.snapshotter());
    offer(Capability.RESTORE, Restorer.class, plugin.restorer());
    offer(Capability.CLONE, Cloner.class, plugin.cloner());
    offer(Capability.LIST_SNAPSHOTS, SnapshotLister.class, plugin.snapshotLister());
    offer(Capability.REPORT_CAPACITY, CapacityReporter.class, plugin.capacityReporter());
    offer(Capability.REPORT_USAGE, UsageReporter.class, plugin.usageReporter());
    offer(Capability.LOCATE_NODE, NodeLocator.class, plugin.nodeLocator());
    offer(Capability.KEEP_PATHS, PathKeeper.class, plugin.pathKeeper());
  }

  public String id() {
    return info.id();
  }

  public PluginInfo info() {
    return info;
  }

  public PluginStatus status() {
    return new PluginReport(
        id(),
        source.version(),
        source.path(),
        PluginStatus.State.LOADED,
        Optional.empty(),
        Optional.of(info),
        Collections.unmodifiableSet(capabilities));
  }

  public <T> Optional<T> find(Class<T> part) {
    return Optional.ofNullable(part.cast(parts.get(part)));
  }

  /** Returns a part, or refuses with "plugin ID cannot VERB volumes". */
  public <T> T require(Class<T> part, String verb) {
    return find(part)
        .orElseThrow(() -> ErrorKind.UNSUPPORTED.error("plugin %s cannot %s volumes", id(), verb));
  }

  public List<String> diagnose() {
    return List.copyOf(plugin.diagnose());
  }

  /** Starts a call, unless the plugin has been retired. */
  public synchronized boolean tryStart(Runnable call) {
    if (retired) {
      return false;
    }
    workers.execute(() -> runCall(call));
    callsInFlight++;
    return true;
  }

  PluginSource source() {
    return source;
  }

  Optional<String> sourceField() {
    return sourceField;
  }

  boolean answersTo(String name) {
    return name.equals(id())
        || name.equals(id() + DRIVER_SUFFIX)
        || name.equals(info.driverName())
        || info.aliases().contains(name);
  }

  synchronized void retire() {
    if (!retired) {
      retired = true;
      closeIfIdle();
    }
  }

  /** Retires it and interrupts its calls. */
  void abort() {
    retire();
    busyThreads.forEach(Thread::interrupt);
  }

  void awaitEnd() {
    Threads.awaitEnd(workers, "plugin " + id());
  }

  void whenClosed(Runnable action) {
    afterClose = action;
  }

  static void dispose(String id, @Nullable StoragePlugin plugin, PluginSource.Code code) {
    Thread.currentThread().setContextClassLoader(code.loader());
    if (plugin != null) {
      attempt(id, plugin::close);
    }
    attempt(id, code::release);
  }

  private static void attempt(String id, Runnable closing) {
    try {
      closing.run();
    } catch (Throwable e) {
      LOG.warn("plugin {} did not close cleanly: {}", id, e.toString());
    }
  }

  private void runCall(Runnable call) {
    Thread thread = Thread.currentThread();
    thread.setContextClassLoader(code.loader());
    busyThreads.add(thread);
    try {
      call.run();
    } finally {
      busyThreads.remove(thread);
      callEnded();
    }
  }

  private synchronized void callEnded() {
    callsInFlight--;
    closeIfIdle();
  }

  private void closeIfIdle() {
    if (retired && callsInFlight == 0) {
      try {
        workers.execute(
            () -> {
              dispose(id(), plugin, code);
              afterClose.run();
            });
        workers.shutdown();
      } catch (RejectedExecutionException loadWasGivenUp) {
        dispose(id(), plugin, code);
      }
    }
  }

  private <T> void offer(Capability capability, Class<T> type, Optional<T> part) {
    part.ifPresent(
        present -> {
          parts.put(type, present);
          capabilities.add(capability);
        });
  }

  /** Ids and ID.davit.io are routed without loading other plugins, so no other may claim them. */
  static boolean isReserved(String name) {
    return name.endsWith(DRIVER_SUFFIX) || !(name.contains(".") || name.contains("/"));
  }

  private void checkNames() {
    if (!info.id().equals(source.id())) {
      throw ErrorKind.INVALID.error(
          "its class says its id is %s, its descriptor %s", info.id(), source.id());
    }
    for (String name :
        Stream.concat(Stream.of(info.driverName()), info.aliases().stream()).toList()) {
      if (isReserved(name) && !name.equals(info.id() + DRIVER_SUFFIX)) {
        throw ErrorKind.INVALID.error(
            "it claims the name %s, which belongs to the plugin of that id: use a domain of your own",
            name);
      }
    }
  }
}
