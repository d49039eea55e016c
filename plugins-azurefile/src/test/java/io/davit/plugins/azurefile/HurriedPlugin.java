package io.davit.plugins.azurefile;

import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Caches;
import io.davit.api.host.Host;
import io.davit.api.host.Http;
import io.davit.api.host.Locks;
import io.davit.api.host.Mounts;
import io.davit.api.host.Secrets;
import jakarta.inject.Inject;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.Optional;

/** The plugin, told that a provision has no time left to pause, however long its requests take. */
public final class HurriedPlugin extends AzureFilePlugin {
  @Inject
  public HurriedPlugin(
      Host host, Http http, Secrets secrets, Caches caches, Locks locks, Mounts mounts) {
    super(host, http, secrets, caches, locks, mounts, AzureTestBase.ENVIRONMENT);
  }

  @Override
  public Optional<Provisioner> provisioner() {
    Provisioner real = super.provisioner().orElseThrow();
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
