package io.davit.lab.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.jar.JarEntry;
import java.util.jar.JarInputStream;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;

/** Builds plugins, and changes built ones. */
public final class PluginJars {
  private PluginJars() {}

  /** Packs a test's plugin class, with its nested classes, as a jar with these manifest entries. */
  public static Path pack(Class<?> plugin, Map<String, String> entries, Path jar)
      throws IOException {
    return pack(Map.of(), plugin, entries, jar);
  }

  /** Packs it with the classes of another plugin's jar, which it can then use. */
  public static Path packInto(Path base, Class<?> plugin, Map<String, String> entries, Path jar)
      throws IOException {
    Map<String, byte[]> files = new HashMap<>();
    try (JarInputStream in = new JarInputStream(Files.newInputStream(base))) {
      for (JarEntry entry = in.getNextJarEntry(); entry != null; entry = in.getNextJarEntry()) {
        files.put(entry.getName(), in.readAllBytes());
      }
    }
    return pack(files, plugin, entries, jar);
  }

  private static Path pack(
      Map<String, byte[]> base, Class<?> plugin, Map<String, String> entries, Path jar)
      throws IOException {
    Map<String, byte[]> files = new TreeMap<>(base);
    files.put("META-INF/services/io.davit.api.StoragePlugin", plugin.getName().getBytes(UTF_8));
    for (Class<?> type : plugin.getNestMembers()) {
      String name = type.getName().replace('.', '/') + ".class";
      try (InputStream in = type.getResourceAsStream("/" + name)) {
        files.put(name, in.readAllBytes());
      }
    }
    Manifest manifest = new Manifest();
    manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
    entries.forEach(manifest.getMainAttributes()::putValue);
    try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest)) {
      for (Map.Entry<String, byte[]> file : files.entrySet()) {
        out.putNextEntry(new JarEntry(file.getKey()));
        out.write(file.getValue());
      }
    }
    return jar;
  }

  /** Copies a plugin's jar, gives the copy another version, and returns it. */
  public static Path withVersion(Path jar, String version, Path copy) throws IOException {
    Files.copy(jar, copy);
    try (FileSystem entries = FileSystems.newFileSystem(copy)) {
      Path manifest = entries.getPath("META-INF/MANIFEST.MF");
      Files.writeString(
          manifest,
          Files.readString(manifest)
              .replaceFirst("Plugin-Version: \\S+", "Plugin-Version: " + version));
    }
    return copy;
  }
}
