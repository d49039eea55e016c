package io.davit.lab.support;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;

/** Changes built plugins. */
public final class PluginJars {
  private PluginJars() {}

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
