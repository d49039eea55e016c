package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.api.host.Host;
import io.davit.api.host.Locks;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;

/** The host as one plugin sees it: with a directory and lock keys of its own. */
public final class PluginHost implements Host, Locks {
  private final HostServices services;
  private final String pluginId;

  public PluginHost(HostServices services, String pluginId) {
    this.services = services;
    this.pluginId = pluginId;
  }

  @Override
  public String nodeName() {
    return services.nodeName();
  }

  @Override
  public String installationId() {
    return services.installationId();
  }

  @Override
  public String namespace() {
    return services.namespace();
  }

  @Override
  public Path directory() {
    return PrivateFiles.createDirectories(directoryOf(services.home(), pluginId));
  }

  public static Path directoryOf(Path home, String pluginId) {
    return home.resolve("plugins").resolve(pluginId);
  }

  @Override
  public boolean privileged() {
    return services.privileged();
  }

  @Override
  public Optional<List<Path>> localRoots() {
    return services.localRoots();
  }

  @Override
  public void writeFile(Path file, byte[] content) {
    Path directory = directory();
    Path inside = directory.resolve(file).normalize();
    if (!inside.startsWith(directory)) {
      throw ErrorKind.INVALID.error("%s is outside the plugin's directory", file);
    }
    PrivateFiles.write(inside, content);
  }

  @Override
  public <T> T call(String key, Supplier<T> work) {
    return services.locks().call(pluginId + "'s " + key, work);
  }
}
