package io.davit.core.internal.loading;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.StoragePlugin;
import io.davit.core.PluginStatus;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.Settings;
import io.davit.core.internal.loading.PluginFolders.Look;
import io.davit.core.internal.local.LocalPlugin;
import io.davit.core.internal.support.Lazy;
import io.davit.core.internal.support.Threads;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds the plugin for a name. An id or {@code ID.davit.io} loads that one plugin; any other name
 * loads them all. A name that two plugins claim is served by neither, whatever the order of
 * loading, so that no volume ever reaches the wrong back end.
 *
 * <p>A plugin that takes too long to load is passed over, and its names count from the moment it
 * has loaded, like those of a jar that is added later. Only a caller whom no other plugin can serve
 * goes on waiting for it.
 */
public final class PluginRegistry {
  private static final Logger LOG = LoggerFactory.getLogger(PluginRegistry.class);

  private final PluginFolders folders;
  private final Duration timeout;
  private final Consumer<PluginStatus> changes;
  private final PrivateCopies copies;
  private final Lazy<PluginStarter> starter;
  private final List<PluginSource> fixed = new ArrayList<>();
  private final Lazy<ConcurrentMap<String, PluginSlot>> slots = new Lazy<>(this::discover);
  private final Map<PackageStamp, PluginPackage> packages = new ConcurrentHashMap<>();
  private final Set<LoadedPlugin> alive = ConcurrentHashMap.newKeySet();
  private final ScheduledExecutorService watcher =
      Executors.newSingleThreadScheduledExecutor(Threads.named("plugin-watcher"));
  private final ExecutorService loaders =
      Executors.newCachedThreadPool(Threads.named("plugin-loader"));
  private Look lastLook = Look.NONE;
  private volatile Look inForce = Look.NONE;
  private volatile boolean closed;

  public PluginRegistry(Settings settings, HostServices host, Consumer<PluginStatus> changes) {
    this.changes = changes;
    folders = new PluginFolders(settings.pluginFolders);
    timeout = settings.timeout;
    copies = new PrivateCopies(host);
    Lazy<Injectors> injectors = new Lazy<>(() -> new Injectors(host, settings));
    starter = new Lazy<>(() -> new PluginStarter(injectors.get(), settings.loadTimeout));
    if (!settings.modules.isEmpty()) {
      injectors.get().checkHostModules();
    }
    if (settings.localPlugin) {
      fixed.add(new PluginClass(LocalPlugin.ID, LocalPlugin.class, Set.of()));
    }
    for (Class<? extends StoragePlugin> type : settings.pluginClasses) {
      fixed.add(starter.get().identify(type));
    }
    for (URL carried : settings.pluginJars) {
      PackageStamp stamp = PackageStamp.of(copies.download(carried));
      fixed.add(new PluginPackage(stamp, copies, () -> StatusFiles.NONE));
    }
  }

  public void watch(Duration interval) {
    long nanos = interval.toNanos();
    Future<?> unused =
        watcher.scheduleWithFixedDelay(this::look, nanos, nanos, TimeUnit.NANOSECONDS);
  }

  public List<Path> folders() {
    return folders.roots();
  }

  public List<PluginStatus> statuses() {
    return inOrder().stream().flatMap(slot -> slot.statuses().stream()).toList();
  }

  public List<LoadedPlugin> all() {
    return serving(inOrder(), plugin -> true);
  }

  public Optional<LoadedPlugin> find(String name) {
    List<LoadedPlugin> found = claimants(name);
    return found.size() == 1 ? Optional.of(found.get(0)) : Optional.empty();
  }

  public LoadedPlugin get(String name) {
    return sole(
        awaitServing(candidates(name), plugin -> plugin.answersTo(name)), "\"" + name + "\"", name);
  }

  public LoadedPlugin reading(String sourceField) {
    return sole(
        awaitServing(inOrder(), plugin -> plugin.sourceField().equals(Optional.of(sourceField))),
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
    beginReload(folders.look());
    slots().values().forEach(PluginSlot::awaitUpdate);
  }

  private synchronized void beginReload(Look look) {
    ConcurrentMap<String, PluginSlot> table = slots();
    table.values().removeIf(PluginSlot::isVacant);
    Map<String, List<PluginSource>> current = sources(look);
    current.keySet().forEach(id -> table.computeIfAbsent(id, absent -> slot(List.of())));
    table.forEach((id, slot) -> slot.update(current.getOrDefault(id, List.of())));
  }

  /** Interrupts the calls in flight, runs {@code unblock} for those that ignore it, and waits. */
  public void stop(Runnable unblock) {
    closed = true;
    watcher.shutdownNow();
    Threads.awaitEnd(watcher, "the plugin watcher");
    loaders.shutdownNow();
    Threads.awaitEnd(loaders, "the plugin loader");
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
      Look look = folders.look();
      boolean steady = look.equals(lastLook);
      lastLook = look;
      if (steady && !look.equals(inForce)) {
        beginReload(look);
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

  private List<PluginSlot> inOrder() {
    return List.copyOf(new TreeMap<>(slots()).values());
  }

  private ConcurrentMap<String, PluginSlot> discover() {
    ConcurrentMap<String, PluginSlot> table = new ConcurrentHashMap<>();
    sources(folders.look()).forEach((id, sources) -> table.put(id, slot(sources)));
    return table;
  }

  private PluginSlot slot(List<PluginSource> sources) {
    return new PluginSlot(sources, this::load, new LoadQueue(loaders), changes);
  }

  private Map<String, List<PluginSource>> sources(Look look) {
    // What failed because its folder's lists could not be read must get another try.
    Look before = inForce;
    packages
        .keySet()
        .removeIf(stamp -> before.statusFilesBeside(stamp.path()).unreadable().isPresent());
    inForce = look;
    packages.keySet().retainAll(look.packages());
    for (PackageStamp stamp : look.packages()) {
      packages.computeIfAbsent(
          stamp,
          fresh -> new PluginPackage(fresh, copies, () -> inForce.statusFilesBeside(fresh.path())));
    }
    return Stream.concat(fixed.stream(), packages.values().stream())
        .collect(Collectors.groupingBy(PluginSource::id));
  }

  private LoadedPlugin load(PluginSource source, boolean live) {
    LoadedPlugin plugin = starter.get().load(source, live);
    alive.add(plugin);
    plugin.whenClosed(() -> alive.remove(plugin));
    if (closed) {
      plugin.retire();
    }
    return plugin;
  }

  private List<LoadedPlugin> claimants(String name) {
    return serving(candidates(name), plugin -> plugin.answersTo(name));
  }

  private List<PluginSlot> candidates(String name) {
    return LoadedPlugin.isReserved(name)
        ? Stream.ofNullable(slots().get(withoutSuffix(name))).toList()
        : inOrder();
  }

  private static List<LoadedPlugin> serving(
      List<PluginSlot> candidates, Predicate<LoadedPlugin> fits) {
    return candidates.stream().flatMap(slot -> slot.serving().stream()).filter(fits).toList();
  }

  /** While none fits, waits for those that were passed over, for as long as a call may take. */
  private List<LoadedPlugin> awaitServing(
      List<PluginSlot> candidates, Predicate<LoadedPlugin> fits) {
    long deadline = System.nanoTime() + timeout.toNanos();
    List<LoadedPlugin> found = serving(candidates, fits);
    boolean hope = true;
    while (found.isEmpty() && hope) {
      CompletableFuture<?>[] loads =
          candidates.stream()
              .flatMap(slot -> slot.firstLoad().stream())
              .toArray(CompletableFuture<?>[]::new);
      // Looked at again, since the right one may have loaded just before that list was made.
      hope =
          serving(candidates, fits).isEmpty()
              && loads.length > 0
              && LoadQueue.await(CompletableFuture.anyOf(loads), deadline);
      found = serving(candidates, fits);
    }
    return found;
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
            : OtherDrivers.pluginFor(name).orElse(withoutSuffix(name).toLowerCase(Locale.ROOT));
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
        folders().isEmpty() ? "a plugins folder" : folders().get(0),
        all().stream().map(LoadedPlugin::id).collect(Collectors.joining(", ")));
  }

  private static String withoutSuffix(String name) {
    return name.endsWith(LoadedPlugin.DRIVER_SUFFIX)
        ? name.substring(0, name.length() - LoadedPlugin.DRIVER_SUFFIX.length())
        : name;
  }
}
