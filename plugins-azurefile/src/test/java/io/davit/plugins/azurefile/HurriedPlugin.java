package io.davit.plugins.azurefile;

import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import jakarta.inject.Inject;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Optional;

/** The plugin, told that a provision has no time left to pause, however long its requests take. */
public final class HurriedPlugin implements StoragePlugin {
  private final AzureFilePlugin plugin;

  @Inject
  HurriedPlugin(AzureFilePlugin plugin) {
    this.plugin = plugin;
  }

  @Override
  public PluginInfo info() {
    return plugin.info();
  }

  @Override
  public void close() {
    plugin.close();
  }

  @Override
  public Optional<Provisioner> provisioner() {
    Provisioner real = plugin.provisioner().orElseThrow();
    return Optional.of(
        new Provisioner() {
          @Override
          public ProvisionResult provision(ProvisionRequest request) {
            return real.provision(hurried(request));
          }

          @Override
          public void abandon(ProvisionRequest request) {
            real.abandon(request);
          }

          @Override
          public void delete(VolumeRequest request) {
            real.delete(request);
          }
        });
  }

  private static ProvisionRequest hurried(ProvisionRequest request) {
    InvocationHandler handler =
        (proxy, method, arguments) -> {
          try {
            return method.getName().equals("remaining")
                ? Duration.ZERO
                : method.invoke(request, arguments);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
        };
    Class<?>[] types = {ProvisionRequest.class};
    return (ProvisionRequest)
        Proxy.newProxyInstance(HurriedPlugin.class.getClassLoader(), types, handler);
  }
}
