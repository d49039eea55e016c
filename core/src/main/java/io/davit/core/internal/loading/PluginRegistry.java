package io.davit.core.internal.loading;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.StoragePlugin;
import io.davit.core.PluginStatus;
import io.davit.core.internal.Settings;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.Lazy;
import io.davit.core.internal.host.Threads;
import io.davit.core.internal.local.LocalPlugin;
import java.net.URL;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the plugin for a name. An id or {@code ID.davit.io} loads that one plugin; any other name
 * loads them all. A name that two plugins claim is served by neither, whatever the order of
 * loading, so that no volume ever reaches the wrong back end.
 */
public final class PluginRegistry {
  private static final Logger LOG = LoggerFactory.getLogger(PluginRegistry.class);

  private final List<Path> folders;
  private final Consumer<PluginStatus> changes;
  private final JarCopies copies;
  private final ClassLoader shared;
  private final Lazy<PluginFactory> factory;
  private final List<PluginSource> fixed = new ArrayList<>();
  private final Lazy<ConcurrentMap<String, PluginSlot>> slots = new Lazy<>(this::discover);
  private final Map<JarStamp, PluginJar> jars = new ConcurrentHashMap<>();
  private final Set<LoadedPlugin> alive = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService watcher =
      Executors.newSingleThreadScheduledExecutor(Threads.named("plugin-watcher"));
  private List<JarStamp> lastLook = List.of();
  private volatile boolean closed;

  public PluginRegistry(Settings settings, HostServices host, Consumer<PluginStatus> changes) {
    this.changes = changes;
    folders = settings.pluginFolders;
    copies = new JarCopies(host);
    shared = new SharedPackages(settings.sharedPackages);
    factory = new Lazy<>(() -> new PluginFactory(host, settings));
    if (settings.localPlugin) {
      fixed.add(new PluginSource.OnClassPath(LocalPlugin.ID, LocalPlugin.class));
    }
    for (Class<? extends StoragePlugin> type : settings.pluginClasses) {
      fixed.add(new PluginSource.OnClassPath(factory.get().idOf(type), type));
    }
    for (URL carried : settings.pluginJars) {
      fixed.add(new PluginJar(JarStamp.of(copies.copy(carried)), copies, shared));
    }
  }

  public void watch(Duration interval) {
    long nanos = interval.toNanos();
    Future<?> unused =
        watcher.scheduleWithFixedDelay(this::look, nanos, nanos, TimeUnit.NANOSECONDS);
  }

  public List<PluginStatus> statuses() {
    return inOrder().flatMap(slot -> slot.statuses().stream()).toList();
  }

  public List<LoadedPlugin> all() {
    return inOrder().flatMap(slot -> slot.serving().stream()).toList();
  }

  public Optional<LoadedPlugin> find(String name) {
    List<LoadedPlugin> found = claimants(name);
    return found.size() == 1 ? Optional.of(found.get(0)) : Optional.empty();
  }

  public LoadedPlugin get(String name) {
    return sole(claimants(name), "\"" + name + "\"", name);
  }

  public LoadedPlugin reading(String sourceField) {
    return sole(
        all().stream()
            .filter(plugin -> plugin.sourceField().equals(Optional.of(sourceField)))
            .toList(),
        "volumes with a \"" + sourceField + "\" source",
        sourceField);
  }

  /** Returns a sentence for each name that several plugins claim. */
  public List<String> conflicts() {
    return all().stream()
        .flatMap(
            plugin ->
                Stream.concat(
                    Stream.of(plugin.info().driverName()), plugin.info().aliases().stream()))
        .distinct()
        .filter(name -> claimants(name).size() > 1)
        .map(name -> contested(claimants(name), "\"" + name + "\""))
        .toList();
  }

  public void reload() {
    reload(JarStamp.in(folders));
  }

  private synchronized void reload(List<JarStamp> stamps) {
    ConcurrentMap<String, PluginSlot> table = slots();
    Map<String, List<PluginSource>> current = sources(stamps);
    Set<String> ids = new TreeSet<>(table.keySet());
    ids.addAll(current.keySet());
    for (String id : ids) {
      PluginSlot slot = table.computeIfAbsent(id, absent -> emptySlot());
      if (!slot.update(current.getOrDefault(id, List.of()), source -> load(source, true))) {
        table.remove(id);
      }
    }
  }

  /** Interrupts the calls in flight, runs {@code unblock} for those that ignore it, and waits. */
  public void stop(Runnable unblock) {
    closed = true;
    watcher.shutdownNow();
    Threads.awaitEnd(watcher, "the plugin watcher");
    List<LoadedPlugin> ending = List.copyOf(alive);
    ending.forEach(LoadedPlugin::abort);
    unblock.run();
    ending.forEach(LoadedPlugin::awaitEnd);
    slots.ifMade(Map::clear);
    copies.close();
  }

  // Acts only on what two looks agree on, so that a jar still being copied is left alone.
  private void look() {
    try {
      List<JarStamp> stamps = JarStamp.in(folders);
      boolean steady = stamps.equals(lastLook);
      lastLook = stamps;
      if (steady && !jars.keySet().equals(Set.copyOf(stamps))) {
        reload(stamps);
      }
    } catch (RuntimeException e) {
      if (!closed) {
        LOG.warn("cannot look for plugins: {}", e.getMessage());
      }
    }
  }

  private ConcurrentMap<String, PluginSlot> slots() {
    if (closed) {
      throw ErrorKind.UNAVAILABLE.error("the runtime is closed");
    }
    return slots.get();
  }

  private Stream<PluginSlot> inOrder() {
    return new TreeMap<>(slots()).values().stream();
  }

  private ConcurrentMap<String, PluginSlot> discover() {
    ConcurrentMap<String, PluginSlot> table = new ConcurrentHashMap<>();
    sources(JarStamp.in(folders)).forEach((id, sources) -> table.put(id, slot(sources)));
    return table;
  }

  private PluginSlot slot(List<PluginSource> sources) {
    return new PluginSlot(sources, source -> load(source, false), changes);
  }

  // Settled at once, so that look-ups do not wait while its first plugin loads.
  private PluginSlot emptySlot() {
    PluginSlot slot = slot(List.of());
    slot.update(List.of(), source -> load(source, true));
    return slot;
  }

  private Map<String, List<PluginSource>> sources(List<JarStamp> stamps) {
    jars.keySet().retainAll(stamps);
    stamps.forEach(
        stamp -> jars.computeIfAbsent(stamp, fresh -> new PluginJar(fresh, copies, shared)));
    return Stream.concat(fixed.stream(), jars.values().stream())
        .collect(Collectors.groupingBy(PluginSource::id));
  }

  private LoadedPlugin load(PluginSource source, boolean live) {
    LoadedPlugin plugin = factory.get().load(source, live);
    alive.add(plugin);
    plugin.whenClosed(() -> alive.remove(plugin));
    if (closed) {
      plugin.retire();
    }
    return plugin;
  }

  private List<LoadedPlugin> claimants(String name) {
    if (LoadedPlugin.isReserved(name)) {
      return Stream.ofNullable(slots().get(withoutSuffix(name)))
          .flatMap(slot -> slot.serving().stream())
          .toList();
    }
    return all().stream().filter(plugin -> plugin.answersTo(name)).toList();
  }

  private LoadedPlugin sole(List<LoadedPlugin> found, String what, String name) {
    if (found.size() > 1) {
      throw new StorageException(ErrorKind.UNAVAILABLE, contested(found, what));
    }
    if (found.isEmpty()) {
      throw missing(what, name);
    }
    return found.get(0);
  }

  private static String contested(List<LoadedPlugin> claimants, String what) {
    return "the plugins %s all claim %s, so none serves it: remove one"
        .formatted(claimants.stream().map(LoadedPlugin::id).toList(), what);
  }

  // Unavailable rather than invalid: the jar may be put back, and nothing is "gone" meanwhile.
  private StorageException missing(String what, String name) {
    String likelyId =
        name.contains("/")
            ? name.substring(name.lastIndexOf('/') + 1).replace("-", "")
            : withoutSuffix(name).toLowerCase(Locale.ROOT);
    List<PluginStatus> statuses = statuses();
    String broken =
        statuses.stream()
            .filter(status -> status.failure().isPresent() && status.id().contains(likelyId))
            .map(String::valueOf)
            .collect(Collectors.joining("; "));
    if (!broken.isEmpty()) {
      return ErrorKind.UNAVAILABLE.error("no plugin serves %s: %s", what, broken);
    }
    return ErrorKind.UNAVAILABLE.error(
        "no plugin serves %s: put the jar of plugin %s into %s (loaded: %s)",
        what,
        likelyId,
        folders.isEmpty() ? "a plugins folder" : folders.get(0),
        all().stream().map(LoadedPlugin::id).collect(Collectors.joining(", ")));
  }

  private static String withoutSuffix(String name) {
    return name.endsWith(LoadedPlugin.DRIVER_SUFFIX)
        ? name.substring(0, name.length() - LoadedPlugin.DRIVER_SUFFIX.length())
        : name;
  }
}
