package io.davit.core.internal.loading;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.PluginStatus;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * All sources that claim one id, and the one that serves: the newest that loads. While a
 * replacement loads, calls go on reaching the old one.
 */
final class PluginSlot {
  /** A class comes before any package, then newer before older, then the order of paths. */
  private static final Comparator<PluginSource> PREFERENCE =
      Comparator.<PluginSource, Boolean>comparing(source -> source.path().isPresent())
          .thenComparing(PluginSource::version, (a, b) -> PackageDescriptor.compareVersions(b, a))
          .thenComparing(source -> source.path().map(Path::toString).orElse(""));

  /** Makes a plugin; see {@link PluginSource#open} for {@code live}. */
  interface Loader {
    LoadedPlugin load(PluginSource source, boolean live);
  }

  private final Loader loader;
  private final LoadQueue queue;
  private final Consumer<PluginStatus> changes;
  private final Map<PluginSource, String> failures = new ConcurrentHashMap<>();
  private volatile List<PluginSource> sources;
  private volatile @Nullable LoadedPlugin serving;
  private volatile boolean settled;
  private boolean started;

  PluginSlot(
      List<PluginSource> sources, Loader loader, LoadQueue queue, Consumer<PluginStatus> changes) {
    this.sources = sources.stream().sorted(PREFERENCE).toList();
    this.loader = loader;
    this.queue = queue;
    this.changes = changes;
    // Look-ups do not wait for a plugin that is added while the runtime serves.
    settled = sources.isEmpty();
  }

  /** Returns the plugin that serves. The first use loads it, and waits briefly for that. */
  Optional<LoadedPlugin> serving() {
    if (!settled) {
      start();
      queue.awaitBriefly();
    }
    return Optional.ofNullable(serving);
  }

  /** Returns the end of the first load, while that is under way. */
  Optional<CompletableFuture<?>> firstLoad() {
    return settled || queue.isIdle() ? Optional.empty() : Optional.of(queue.end());
  }

  /** Begins to take in the sources that exist now. */
  synchronized void update(List<PluginSource> current) {
    sources = current.stream().sorted(PREFERENCE).toList();
    started = true;
    queue.add(
        () -> {
          failures.keySet().retainAll(sources);
          loadBest(true);
          unloadIfWithdrawn();
        });
  }

  void awaitUpdate() {
    queue.awaitBriefly();
  }

  boolean isVacant() {
    return queue.isIdle() && serving == null && sources.isEmpty();
  }

  /** Returns the serving plugin, then every other source with the reason why it does not serve. */
  List<PluginStatus> statuses() {
    Optional<LoadedPlugin> winner = serving();
    List<PluginStatus> all = new ArrayList<>();
    winner.ifPresent(plugin -> all.add(plugin.status()));
    String superseded =
        winner
            .map(LoadedPlugin::source)
            .map(
                source ->
                    source
                            .path()
                            .map(jar -> "version " + source.version() + " in " + jar)
                            .orElse("a built-in plugin")
                        + " has the same id")
            .orElse("it is still loading");
    for (PluginSource source : sources) {
      if (winner.filter(plugin -> plugin.source().equals(source)).isEmpty()) {
        all.add(
            PluginReport.ifDisabled(source)
                .orElseGet(
                    () -> PluginReport.failed(source, failures.getOrDefault(source, superseded))));
      }
    }
    return all;
  }

  /**
   * An older version takes over only when the newer has been removed or disabled, not while it is
   * being rewritten.
   */
  private static boolean isStepBack(PluginSource serving, PluginSource other) {
    return PackageDescriptor.compareVersions(other.version(), serving.version()) < 0
        && !other.path().equals(serving.path())
        && !serving.isRemoved()
        && serving.whyDisabled().isEmpty();
  }

  private synchronized void start() {
    if (!started) {
      started = true;
      queue.add(() -> loadBest(false));
    }
  }

  private void unloadIfWithdrawn() {
    LoadedPlugin old = serving;
    if (old == null) {
      return;
    }
    Optional<PluginReport> disabled = PluginReport.ifDisabled(old.source());
    if (disabled.isPresent() || (enabledSources().isEmpty() && old.source().isRemoved())) {
      serving = null;
      old.retire();
      changes.accept(disabled.orElseGet(() -> PluginReport.unloaded(old.status())));
    }
  }

  private List<PluginSource> enabledSources() {
    return sources.stream().filter(source -> source.whyDisabled().isEmpty()).toList();
  }

  private void loadBest(boolean live) {
    LoadedPlugin old = serving;
    Optional<PluginStatus> loaded = Optional.empty();
    List<PluginStatus> refused = new ArrayList<>();
    for (PluginSource source : enabledSources()) {
      if (old != null && (old.source().equals(source) || isStepBack(old.source(), source))) {
        break;
      }
      if (failures.containsKey(source)) {
        continue;
      }
      try {
        LoadedPlugin fresh = loader.load(source, live);
        serving = fresh;
        loaded = Optional.of(fresh.status());
        break;
      } catch (StorageException e) {
        if (e.kind() == ErrorKind.OUTCOME_UNKNOWN) {
          throw e; // We were interrupted, which says nothing about the jar.
        }
        failures.put(source, e.getMessage());
        refused.add(PluginReport.failed(source, e.getMessage()));
      }
    }
    // Before the listeners hear, since they may look this plugin up.
    settled = true;
    if (loaded.isPresent() && old != null) {
      old.retire();
    }
    refused.forEach(changes);
    loaded.ifPresent(changes);
  }
}
