package io.davit.core.internal.loading;

import io.davit.api.StoragePlugin;
import io.davit.core.internal.support.Version;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Optional;

/** Somewhere that a plugin can be loaded from. */
interface PluginSource {
  String id();

  String version();

  Optional<Path> jar();

  /**
   * Makes the plugin's class available.
   *
   * @param live whether the runtime is already serving, so that the file may still be changing
   */
  Code open(boolean live);

  /** A plugin's class, and how to let go of it. */
  record Code(Class<? extends StoragePlugin> type, Runnable release) {}

  /** A plugin on the host's own class path. */
  record OnClassPath(String id, Class<? extends StoragePlugin> type) implements PluginSource {
    @Override
    public String version() {
      return Objects.requireNonNullElse(
          type.getPackage().getImplementationVersion(), Version.CURRENT);
    }

    @Override
    public Optional<Path> jar() {
      return Optional.empty();
    }

    @Override
    public Code open(boolean live) {
      return new Code(type, () -> {});
    }
  }
}
