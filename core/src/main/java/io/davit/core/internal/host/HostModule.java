package io.davit.core.internal.host;

import com.google.inject.Binder;
import com.google.inject.Module;
import io.davit.api.host.Addresses;
import io.davit.api.host.Caches;
import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import io.davit.api.host.Http;
import io.davit.api.host.Locks;
import io.davit.api.host.LoopDevices;
import io.davit.api.host.Mounts;
import io.davit.api.host.Secrets;
import java.time.Clock;

/** Binds the services that every plugin may ask for. */
public final class HostModule implements Module {
  private final HostServices host;
  private final String pluginId;

  public HostModule(HostServices host, String pluginId) {
    this.host = host;
    this.pluginId = pluginId;
  }

  @Override
  public void configure(Binder binder) {
    PluginHost own = new PluginHost(host, pluginId);
    binder.bind(Host.class).toInstance(own);
    binder.bind(Locks.class).toInstance(own);
    binder.bind(Commands.class).toProvider(host::commands);
    binder.bind(Mounts.class).toProvider(host::mounts);
    binder.bind(HostFiles.class).toProvider(() -> new SystemFiles(host.mounts()));
    binder
        .bind(LoopDevices.class)
        .toProvider(() -> new SystemLoopDevices(host.commands(), host.calls()));
    binder.bind(Http.class).toProvider(host::http);
    binder.bind(Secrets.class).toProvider(host::secrets);
    binder.bind(Addresses.class).toProvider(() -> host.store()::findAddresses);
    binder.bind(Caches.class).toProvider(host::caches);
    binder.bind(Clock.class).toProvider(host::clock);
  }
}
