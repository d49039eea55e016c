package io.davit.core.internal;

import io.davit.core.Davit;
import io.davit.core.DavitListener;
import io.davit.core.PluginStatus;
import io.davit.core.Problem;
import io.davit.core.internal.calls.CallOptions;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.Settings;
import io.davit.core.internal.loading.LoadedPlugin;
import io.davit.core.internal.loading.PluginRegistry;
import io.davit.core.internal.volumes.HomeCopies;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The runtime behind {@link Davit}: its plugins, its host services, and their life cycle. */
public final class DavitRuntime extends RoutedVolumes implements Davit {
  private static final Logger LOG = LoggerFactory.getLogger(DavitRuntime.class);

  private final PluginInvoker invoker;
  private final HostServices host;
  private final PluginRegistry registry;

  private DavitRuntime(PluginInvoker invoker) {
    super(invoker);
    this.invoker = invoker;
    host = invoker.host();
    registry = invoker.plugins();
  }

  public static Davit start(Settings settings) {
    HostServices host = new HostServices(settings);
    DavitListener listeners = new Listeners(settings.listeners);
    try {
      PluginRegistry registry =
          new PluginRegistry(
              settings,
              host,
              status -> {
                // A server's log is the only place where a dropped jar's fate shows.
                if (settings.watchInterval == null) {
                  LOG.debug("{}", status);
                } else if (status.failure().isPresent()) {
                  LOG.warn("{}", status);
                } else {
                  LOG.info("{}, version {}", status, status.version());
                }
                listeners.pluginChanged(status);
              });
      Optional.ofNullable(settings.watchInterval).ifPresent(registry::watch);
      return new DavitRuntime(
          new PluginInvoker(
              registry,
              host,
              listeners,
              settings.maxCallsPerPlugin,
              new CallOptions(settings.timeout, Optional.empty(), LOG::info)));
    } catch (RuntimeException e) {
      host.disconnect();
      host.locks().close();
      throw e;
    }
  }

  @Override
  public List<PluginStatus> plugins() {
    return registry.statuses();
  }

  @Override
  public Optional<PluginStatus> findPlugin(String name) {
    return registry.find(name).map(LoadedPlugin::status);
  }

  @Override
  public PluginStatus plugin(String name) {
    return registry.get(name).status();
  }

  @Override
  public void reloadPlugins() {
    registry.reload();
  }

  @Override
  public List<String> diagnose() {
    return problems().stream().map(Problem::message).toList();
  }

  @Override
  public List<Problem> problems() {
    return new Diagnosis(invoker, node()).problems();
  }

  /** Returns what a runtime's home records of snapshots and copies beyond the public view. */
  public static HomeCopies copiesOf(Davit runtime) {
    return new HomeCopies(((DavitRuntime) runtime).host);
  }

  @Override
  public Path home() {
    return host.home();
  }

  @Override
  public String nodeName() {
    return host.nodeName();
  }

  @Override
  public String installationId() {
    return host.installationId();
  }

  @Override
  public void close() {
    invoker.background().stop();
    registry.stop(host::disconnect);
    invoker.background().awaitEnd();
    host.locks().close();
  }
}
