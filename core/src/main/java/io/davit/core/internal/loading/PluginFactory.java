package io.davit.core.internal.loading;

import com.google.inject.ConfigurationException;
import com.google.inject.CreationException;
import com.google.inject.Guice;
import com.google.inject.Module;
import com.google.inject.ProvisionException;
import com.google.inject.spi.Message;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.StorageException;
import io.davit.api.StoragePlugin;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.host.HostModule;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.Settings;
import io.davit.core.internal.support.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;

/** Constructs plugins, each with an injector of its own: a child injector would pin its classes. */
final class PluginFactory {
  private final HostServices host;
  private final List<Module> hostModules;
  private final Duration limit;

  PluginFactory(HostServices host, Settings settings) {
    this.host = host;
    hostModules = settings.modules;
    limit = settings.loadTimeout;
  }

  /** Loads a plugin on its own thread, so that one that hangs or throws an Error harms no other. */
  LoadedPlugin load(PluginSource source, boolean live) {
    ExecutorService workers = Executors.newCachedThreadPool(Threads.named(source.id()));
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

  /** Learns the id of a plugin that has no manifest, which its directory and locks depend on. */
  String idOf(Class<? extends StoragePlugin> type) {
    try {
      StoragePlugin probe = construct(type, Names.safe(type.getName(), 60));
      String id = probe.info().id();
      probe.close();
      return id;
    } catch (RuntimeException | LinkageError e) {
      throw ErrorKind.INVALID.error("plugin %s: %s", type.getName(), reason(e)).withCause(e);
    }
  }

  private LoadedPlugin create(PluginSource source, boolean live, ExecutorService workers) {
    PluginSource.Code code = source.open(live);
    Thread.currentThread().setContextClassLoader(code.type().getClassLoader());
    StoragePlugin plugin = null;
    try {
      plugin = construct(code.type(), source.id());
      return new LoadedPlugin(source, code, plugin, workers);
    } catch (Throwable e) {
      // Worked out first: naming a cause may need classes from the jar.
      StorageException failure = new StorageException(ErrorKind.UNAVAILABLE, reason(e));
      LoadedPlugin.dispose(plugin, code);
      throw failure;
    }
  }

  private StoragePlugin construct(Class<? extends StoragePlugin> type, String id) {
    List<Module> modules = new ArrayList<>(hostModules);
    modules.add(new HostModule(host, id));
    return Guice.createInjector(modules).getInstance(type);
  }

  private static String reason(Throwable error) {
    Throwable root = error;
    for (int depth = 0; root.getCause() != null && depth < 20; depth++) {
      root = root.getCause();
    }
    if (root instanceof StorageException) {
      return String.valueOf(root.getMessage());
    }
    if (root instanceof ClassNotFoundException || root instanceof NoClassDefFoundError) {
      return "it needs the class " + root.getMessage() + ", which is not in the jar";
    }
    if (root instanceof ConfigurationException e) {
      return cannotInject(e.getErrorMessages());
    }
    if (root instanceof CreationException e) {
      return cannotInject(e.getErrorMessages());
    }
    if (root instanceof ProvisionException e) {
      return cannotInject(e.getErrorMessages());
    }
    return "it threw " + root;
  }

  private static String cannotInject(Collection<Message> messages) {
    return messages.stream()
        .map(Message::getMessage)
        .collect(Collectors.joining(" ", "it cannot be injected: ", ""));
  }
}
