package io.davit.core.internal.loading;

import java.io.IOException;
import java.net.JarURLConnection;
import java.net.URI;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import org.pf4j.ClassLoadingStrategy;
import org.pf4j.PluginClassLoader;
import org.pf4j.PluginDescriptor;
import org.pf4j.PluginLoader;
import org.pf4j.PluginManager;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives a plugin a class loader that sees its own classes, and of the host's only the shared. */
final class IsolatingLoader implements PluginLoader {
  private static final Logger LOG = LoggerFactory.getLogger(IsolatingLoader.class);

  private final PluginManager manager;
  private final Injectors injectors;

  IsolatingLoader(PluginManager manager, Injectors injectors) {
    this.manager = manager;
    this.injectors = injectors;
  }

  @Override
  public boolean isApplicable(Path plugin) {
    return Files.exists(plugin);
  }

  @Override
  public ClassLoader loadPlugin(Path plugin, PluginDescriptor descriptor) {
    ClassLoader shared = injectors.sharedPackages(((PackageDescriptor) descriptor).libraries());
    PluginClassLoader loader = new IsolatedClassLoader(manager, descriptor, shared);
    try {
      PackageFiles.classPath(plugin).forEach(part -> loader.addFile(part.toFile()));
      return loader;
    } catch (IOException e) {
      throw LoadFailures.unreadable(Packaging.FOLDER, e);
    }
  }

  /** It asks its parent first, so that a bundled copy of the API is never used. */
  static final class IsolatedClassLoader extends PluginClassLoader {
    IsolatedClassLoader(PluginManager manager, PluginDescriptor descriptor, ClassLoader shared) {
      super(manager, descriptor, shared, ClassLoadingStrategy.ADP);
    }

    @Override
    public void close() {
      if (isClosed()) {
        return;
      }
      try {
        super.close();
      } catch (IOException e) {
        LOG.debug("could not close a plugin's class loader", e);
      }
      for (URL part : getURLs()) {
        if (!part.getPath().endsWith("/")) {
          closeCachedJar(part);
        }
      }
    }

    /** The JDK keeps a jar open for good once a resource's URL has been read. */
    private static void closeCachedJar(URL jar) {
      try {
        URL root = URI.create("jar:" + jar + "!/").toURL();
        ((JarURLConnection) root.openConnection()).getJarFile().close();
      } catch (IOException e) {
        LOG.debug("could not close {}", jar, e);
      }
    }
  }
}
