package io.davit.core.internal.loading;

import static java.util.Objects.requireNonNull;

import io.davit.api.StoragePlugin;
import io.davit.core.internal.support.Version;
import java.nio.file.Path;
import java.util.List;
import org.pf4j.AbstractPluginManager;
import org.pf4j.DefaultVersionManager;
import org.pf4j.ExtensionFactory;
import org.pf4j.ExtensionFinder;
import org.pf4j.PluginDescriptorFinder;
import org.pf4j.PluginFactory;
import org.pf4j.PluginLoader;
import org.pf4j.PluginRepository;
import org.pf4j.PluginRuntimeException;
import org.pf4j.PluginState;
import org.pf4j.PluginStatusProvider;
import org.pf4j.PluginWrapper;
import org.pf4j.VersionManager;

/**
 * The PF4J manager of one version of one plugin. A manager holds only one plugin of an id, and is
 * not safe for several threads. With one each, an old version can drain beside its successor, and a
 * plugin that hangs while it starts delays no other.
 */
final class SinglePluginManager extends AbstractPluginManager {
  private final PrivateCopies.Copy copy;
  private final IsolatingLoader loader;
  private final GuiceFactory factory;

  private SinglePluginManager(PrivateCopies.Copy copy, Injectors injectors) {
    super(List.of(requireNonNull(copy.path().getParent())));
    this.copy = copy;
    loader = new IsolatingLoader(this, injectors);
    factory = new GuiceFactory(injectors);
    super.initialize();
    setSystemVersion(Version.CURRENT);
  }

  /** Loads the plugin. Releasing the result also removes the copy. */
  static PluginSource.Code load(PrivateCopies.Copy copy, Injectors injectors) {
    SinglePluginManager manager = new SinglePluginManager(copy, injectors);
    // Not loadPlugins(), which logs a failure and goes on.
    Path path = manager.pluginRepository.getPluginPaths().get(0);
    return manager.new Managed(manager.getPlugin(manager.loadPlugin(path)));
  }

  /** PF4J calls this from its constructor, when the fields above are not yet set. */
  @Override
  protected void initialize() {}

  @Override
  protected PluginRepository createPluginRepository() {
    return copy;
  }

  @Override
  protected PluginDescriptorFinder createPluginDescriptorFinder() {
    return new DescriptorFinder();
  }

  @Override
  protected PluginStatusProvider createPluginStatusProvider() {
    return new AlwaysEnabled();
  }

  @Override
  protected PluginLoader createPluginLoader() {
    return loader;
  }

  @Override
  protected ExtensionFinder createExtensionFinder() {
    return new StorageExtensionFinder(this);
  }

  @Override
  protected PluginFactory createPluginFactory() {
    return factory;
  }

  @Override
  protected ExtensionFactory createExtensionFactory() {
    return factory;
  }

  @Override
  protected VersionManager createVersionManager() {
    return new DefaultVersionManager();
  }

  /** PF4J would take a pre-release such as {@code 1.0.0-rc1} for the only version allowed. */
  @Override
  protected boolean isPluginValid(PluginWrapper plugin) {
    return ((PackageDescriptor) plugin.getDescriptor()).acceptsThisDavit();
  }

  /** A disabled plugin gets no manager, since that would copy it and open its classes. */
  private static final class AlwaysEnabled implements PluginStatusProvider {
    @Override
    public boolean isPluginDisabled(String id) {
      return false;
    }

    @Override
    public void disablePlugin(String id) {
      throw new PluginRuntimeException("only disabled.txt can disable a plugin");
    }

    @Override
    public void enablePlugin(String id) {}
  }

  private final class Managed implements PluginSource.Code {
    private final PluginWrapper plugin;

    Managed(PluginWrapper plugin) {
      this.plugin = plugin;
    }

    @Override
    public ClassLoader loader() {
      return plugin.getPluginClassLoader();
    }

    @Override
    public StoragePlugin start() {
      String id = plugin.getPluginId();
      // Fails unless there is just one extension, before any of the plugin's code has run.
      getExtensionClassNames(id);
      if (startPlugin(id) != PluginState.STARTED) {
        throw LoadFailures.refused("%s", LoadFailures.reason(plugin.getFailedException()));
      }
      // Not getExtensions(), which logs a failure and goes on.
      return extensionFinder.find(StoragePlugin.class, id).get(0).getExtension();
    }

    @Override
    public void release() {
      try {
        unloadPlugin(plugin.getPluginId());
      } finally {
        // PF4J has closed the class loader, unless the plugin's stop() threw an Error.
        ((IsolatingLoader.IsolatedClassLoader) loader()).close();
        factory.close();
        pluginRepository.deletePluginPath(plugin.getPluginPath());
        RecordLinkage.forgetLastRecord();
      }
    }
  }
}
