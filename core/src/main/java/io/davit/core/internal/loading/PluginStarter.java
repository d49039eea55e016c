package io.davit.core.internal.loading;

import static io.davit.core.internal.loading.LoadFailures.reason;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.api.StoragePlugin;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.host.HostLibrary;
import io.davit.core.internal.support.Threads;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Starts a plugin on threads of its own, within a time limit. */
final class PluginStarter {
  private final Injectors injectors;
  private final Duration limit;

  PluginStarter(Injectors injectors, Duration limit) {
    this.injectors = injectors;
    this.limit = limit;
  }

  /** Loads a plugin on its own thread, so that one that hangs or throws an Error harms no other. */
  LoadedPlugin load(PluginSource source, boolean live) {
    ExecutorService workers = Threads.onDemand(source.id());
    CompletableFuture<LoadedPlugin> loaded = new CompletableFuture<>();
    workers.execute(
        () -> {
          try {
            LoadedPlugin plugin = create(source, live, workers);
            if (!loaded.complete(plugin)) {
              plugin.retire();
            }
          } catch (Throwable e) {
            loaded.completeExceptionally(new StorageException(ErrorKind.UNAVAILABLE, reason(e)));
          }
        });
    try {
      return loaded.get(limit.toNanos(), TimeUnit.NANOSECONDS);
    } catch (ExecutionException | TimeoutException | InterruptedException e) {
      if (!loaded.cancel(false) && !loaded.isCompletedExceptionally()) {
        loaded.join().retire();
      }
      workers.shutdownNow();
      if (e instanceof InterruptedException) {
        throw CallScope.interrupted();
      }
      throw e.getCause() instanceof StorageException reason
          ? reason
          : ErrorKind.UNAVAILABLE.error("it did not start within %s", CallScope.describe(limit));
    }
  }

  /** Constructs a plugin that has no descriptor to learn its id, which its services depend on. */
  PluginSource identify(Class<? extends StoragePlugin> type) {
    Set<HostLibrary> libraries = injectors.availableLibraries();
    PluginSource.Code probe =
        new PluginClass(Names.safe(type.getName(), 60), type, libraries).open(false, injectors);
    try {
      StoragePlugin plugin = probe.start();
      String id = plugin.info().id();
      plugin.close();
      return new PluginClass(id, type, libraries);
    } catch (RuntimeException | LinkageError e) {
      throw ErrorKind.INVALID.error("plugin %s: %s", type.getName(), reason(e)).withCause(e);
    } finally {
      probe.release();
    }
  }

  private LoadedPlugin create(PluginSource source, boolean live, ExecutorService workers) {
    PluginSource.Code code = source.open(live, injectors);
    Thread.currentThread().setContextClassLoader(code.loader());
    StoragePlugin plugin = null;
    try {
      plugin = code.start();
      return new LoadedPlugin(source, code, plugin, workers);
    } catch (Throwable e) {
      // Worked out first: naming a cause may need the plugin's classes.
      StorageException failure = new StorageException(ErrorKind.UNAVAILABLE, reason(e));
      LoadedPlugin.dispose(source.id(), plugin, code);
      throw failure;
    }
  }
}
