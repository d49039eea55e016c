package io.davit.core.internal.loading;

import static io.davit.core.internal.loading.LoadFailures.refused;

import io.davit.api.StoragePlugin;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.pf4j.AbstractExtensionFinder;
import org.pf4j.IndexedExtensionFinder;
import org.pf4j.PluginManager;
import org.pf4j.PluginWrapper;

/**
 * Finds a plugin's one {@link StoragePlugin}: in its ServiceLoader file or, if it has none, in the
 * index of {@code @Extension} classes. PF4J's own finders would load the providers of every bundled
 * library too, and pass over a class that cannot be loaded.
 */
final class StorageExtensionFinder extends AbstractExtensionFinder {
  private static final String SERVICES = "META-INF/services/" + StoragePlugin.class.getName();
  private static final String INDEX = IndexedExtensionFinder.EXTENSIONS_RESOURCE;

  StorageExtensionFinder(PluginManager manager) {
    super(manager);
  }

  @Override
  public Map<String, Set<String>> readClasspathStorages() {
    return Map.of();
  }

  @Override
  public Map<String, Set<String>> readPluginsStorages() {
    return pluginManager.getPlugins().stream()
        .collect(
            Collectors.toMap(
                PluginWrapper::getPluginId,
                plugin -> Set.of(extension(plugin.getPluginClassLoader()).getName())));
  }

  private static Class<?> extension(ClassLoader loader) {
    List<Class<?>> declared = classes(loader, SERVICES);
    if (declared.isEmpty()) {
      // The index may also hold extensions for other hosts.
      return sole(
          classes(loader, INDEX).stream().filter(StoragePlugin.class::isAssignableFrom).toList(),
          INDEX);
    }
    Class<?> type = sole(declared, SERVICES);
    if (!StoragePlugin.class.isAssignableFrom(type)) {
      throw refused("%s does not implement %s", type.getName(), StoragePlugin.class.getName());
    }
    return type;
  }

  private static Class<?> sole(List<Class<?>> types, String file) {
    if (types.isEmpty()) {
      throw refused(
          "it has no extension that implements StoragePlugin: name the class in %s."
              + " @Extension works only if PF4J's annotation processor has written %s",
          SERVICES, INDEX);
    }
    if (types.size() > 1) {
      throw refused(
          "%s must name one StoragePlugin, not %s",
          file, types.stream().map(Class::getName).toList());
    }
    return types.get(0);
  }

  private static List<Class<?>> classes(ClassLoader loader, String file) {
    return names(loader, file).stream()
        .<Class<?>>map(name -> LoadFailures.load(loader, name, file))
        .toList();
  }

  private static Set<String> names(ClassLoader loader, String file) {
    Set<String> names = new LinkedHashSet<>();
    try {
      for (URL url : Collections.list(loader.getResources(file))) {
        URLConnection connection = url.openConnection();
        connection.setUseCaches(false);
        try (InputStream in = connection.getInputStream()) {
          NameList.parse(in.readNBytes(1 << 16)).forEach(names::add);
        }
      }
      return names;
    } catch (IOException e) {
      throw refused("its %s cannot be read (%s)", file, e);
    }
  }
}
