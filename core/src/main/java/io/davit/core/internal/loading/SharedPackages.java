package io.davit.core.internal.loading;

import io.davit.api.StoragePlugin;
import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The parent of a plugin's class loader: the JDK and the shared packages, and nothing else. */
final class SharedPackages extends ClassLoader {
  private static final List<String> API =
      List.of(
          "io.davit.api",
          "org.pf4j",
          "jakarta.inject",
          "com.github.benmanes.caffeine",
          "org.slf4j",
          "org.jspecify");

  static {
    registerAsParallelCapable();
  }

  private final Map<String, ClassLoader> owners = new LinkedHashMap<>();

  SharedPackages(Map<String, ClassLoader> fromHost) {
    super("davit-shared", getPlatformClassLoader());
    API.forEach(name -> owners.put(name + ".", StoragePlugin.class.getClassLoader()));
    fromHost.forEach((name, loader) -> owners.put(name + ".", loader));
  }

  @Override
  protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
    Class<?> type = super.loadClass(name, resolve);
    // The platform loader also hands out the classes of a host that runs on the module path.
    if (owner(name).isEmpty() && isHostModule(type)) {
      throw new ClassNotFoundException(name);
    }
    return type;
  }

  @Override
  protected Class<?> findClass(String name) throws ClassNotFoundException {
    return owner(name).orElseThrow(() -> new ClassNotFoundException(name)).loadClass(name);
  }

  @Override
  protected @Nullable URL findResource(String name) {
    return owner(name.replace('/', '.')).map(loader -> loader.getResource(name)).orElse(null);
  }

  @Override
  protected Enumeration<URL> findResources(String name) {
    return Collections.enumeration(Stream.ofNullable(findResource(name)).toList());
  }

  private static boolean isHostModule(Class<?> type) {
    ClassLoader loader = type.getClassLoader();
    // The JDK's tools, such as its compiler, share the application's loader.
    return loader != null
        && !loader.equals(getPlatformClassLoader())
        && !String.valueOf(type.getModule().getName()).startsWith("jdk.");
  }

  private Optional<ClassLoader> owner(String name) {
    return owners.entrySet().stream()
        .filter(entry -> name.startsWith(entry.getKey()))
        .map(Map.Entry::getValue)
        .findFirst();
  }
}
