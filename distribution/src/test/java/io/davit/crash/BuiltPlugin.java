package io.davit.crash;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.StoragePlugin;
import io.davit.lab.support.Archive;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;

/**
 * A loan of the classes in one of the archive's plugin jars. Every runtime makes an instance of its
 * own, but loading Azure's SDK afresh would cost each run a second. No two runs have one copy at
 * the same time, since a plugin that closes stops its libraries' static thread pools.
 */
record BuiltPlugin(String id, Class<? extends StoragePlugin> type) {
  private static final Map<String, Deque<BuiltPlugin>> IDLE = new HashMap<>();

  static synchronized BuiltPlugin borrow(String id) {
    BuiltPlugin idle = IDLE.computeIfAbsent(id, unused -> new ArrayDeque<>()).poll();
    return idle != null ? idle : new BuiltPlugin(id, load(id));
  }

  void giveBack() {
    synchronized (BuiltPlugin.class) {
      IDLE.get(id).push(this);
    }
  }

  private static Class<? extends StoragePlugin> load(String id) {
    try {
      URL jar = Archive.PLUGINS.resolve("davit-" + id + ".jar").toUri().toURL();
      ClassLoader loader = new URLClassLoader(new URL[] {jar}, new Api());
      try (InputStream services =
          loader.getResourceAsStream("META-INF/services/" + StoragePlugin.class.getName())) {
        return loader
            .loadClass(new String(services.readAllBytes(), UTF_8).strip())
            .asSubclass(StoragePlugin.class);
      }
    } catch (IOException | ClassNotFoundException e) {
      throw new IllegalStateException("cannot load the built plugin " + id, e);
    }
  }

  /** Shows a plugin the JDK and what the SPI is made of. */
  private static final class Api extends ClassLoader {
    Api() {
      super(getPlatformClassLoader());
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      if (!name.matches("(io.davit.api|org.pf4j|org.slf4j|jakarta.inject|com.github.benmanes).*")) {
        throw new ClassNotFoundException(name);
      }
      return StoragePlugin.class.getClassLoader().loadClass(name);
    }
  }
}
