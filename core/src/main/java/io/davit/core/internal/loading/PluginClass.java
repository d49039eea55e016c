package io.davit.core.internal.loading;

import io.davit.api.StoragePlugin;
import io.davit.core.internal.host.HostLibrary;
import io.davit.core.internal.support.Version;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/** A plugin on the host's own class path. It has no package, so PF4J has no part in it. */
record PluginClass(String id, Class<? extends StoragePlugin> type, Set<HostLibrary> libraries)
    implements PluginSource {
  @Override
  public String version() {
    return Objects.requireNonNullElse(
        type.getPackage().getImplementationVersion(), Version.CURRENT);
  }

  @Override
  public Optional<Path> path() {
    return Optional.empty();
  }

  @Override
  public Optional<String> whyDisabled() {
    return Optional.empty();
  }

  @Override
  public boolean isRemoved() {
    return false;
  }

  @Override
  public Code open(boolean live, Injectors injectors) {
    Injectors.Bindings bindings = injectors.open(id, libraries);
    return new Code() {
      @Override
      public ClassLoader loader() {
        return type.getClassLoader();
      }

      @Override
      public StoragePlugin start() {
        return LoadFailures.advising(
            "If a Guice module binds it, add that with GuiceModules.install.",
            () -> LoadFailures.construct(bindings.createInjector(), type));
      }

      @Override
      public void release() {
        bindings.close();
      }
    };
  }
}
