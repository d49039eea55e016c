package io.davit.lab.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/** Reads the bundles of {@code davit doctor}. */
public final class Zips {
  private Zips() {}

  /** Returns the files' texts by their names within the bundle's folder. */
  public static Map<String, String> read(Path file) throws IOException {
    Map<String, String> files = new TreeMap<>();
    try (ZipFile zip = new ZipFile(file.toFile())) {
      for (ZipEntry entry : zip.stream().toList()) {
        files.put(
            entry.getName().replaceFirst("^davit-bundle/", ""),
            new String(zip.getInputStream(entry).readAllBytes(), UTF_8));
      }
    }
    return files;
  }
}
