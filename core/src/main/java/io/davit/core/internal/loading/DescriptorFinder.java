package io.davit.core.internal.loading;

import static io.davit.core.internal.loading.LoadFailures.refused;
import static java.util.Objects.requireNonNullElse;

import io.davit.core.internal.loading.PackageDescriptor.Format;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Properties;
import java.util.function.Function;
import java.util.jar.Attributes;
import java.util.jar.JarFile;
import java.util.jar.Manifest;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.pf4j.PluginDescriptorFinder;
import org.pf4j.PropertiesPluginDescriptorFinder;

/**
 * Reads a plugin's manifest or, if that has no {@code Plugin-Id}, its {@code plugin.properties}. It
 * says why it fails, where PF4J's compound finder only logs that.
 */
final class DescriptorFinder implements PluginDescriptorFinder {
  static final String MANIFEST = JarFile.MANIFEST_NAME;
  static final String PROPERTIES = PropertiesPluginDescriptorFinder.DEFAULT_PROPERTIES_FILE_NAME;

  /** The JDK's own limit for a manifest. */
  private static final int MAX_BYTES = 16_000_000;

  private interface Entries {
    Optional<byte[]> read(String name) throws IOException;
  }

  @Override
  public boolean isApplicable(Path plugin) {
    return Packaging.of(plugin).isPresent();
  }

  @Override
  public PackageDescriptor find(Path plugin) {
    Packaging packaging =
        Packaging.of(plugin)
            .orElseThrow(() -> refused("a plugin must be a jar, a zip or a folder: unpack it"));
    try {
      // Listed first: that names what cannot be read, and opening a pipe would block.
      List<Path> files = PackageFiles.tree(plugin);
      if (packaging == Packaging.FOLDER) {
        return find(name -> read(files, plugin.resolve(name)))
            .orElseThrow(() -> noDescriptor(packaging));
      }
      try (ZipFile zip = new ZipFile(plugin.toFile())) {
        return find(name -> read(zip, name)).orElseThrow(() -> noDescriptor(packaging));
      }
    } catch (IOException e) {
      throw LoadFailures.unreadable(packaging, e);
    }
  }

  private static Optional<PackageDescriptor> find(Entries entries) throws IOException {
    Optional<PackageDescriptor> found = firstWithId(entries, MANIFEST, DescriptorFinder::manifest);
    return found.isPresent()
        ? found
        : firstWithId(entries, PROPERTIES, DescriptorFinder::properties);
  }

  private static Optional<PackageDescriptor> firstWithId(
      Entries entries, String file, Function<byte[], PackageDescriptor> parser) throws IOException {
    for (String name : List.of(file, Packaging.CLASSES + "/" + file)) {
      Optional<PackageDescriptor> found =
          entries.read(name).map(parser).filter(parsed -> !parsed.getPluginId().isEmpty());
      if (found.isPresent()) {
        return found;
      }
    }
    return Optional.empty();
  }

  private static PackageDescriptor manifest(byte[] content) {
    try {
      Attributes main = new Manifest(new ByteArrayInputStream(content)).getMainAttributes();
      return new PackageDescriptor(
          Format.MANIFEST, entry -> requireNonNullElse(main.getValue(entry), "").strip());
    } catch (IOException | RuntimeException e) {
      throw refused("its manifest is malformed (%s)", e);
    }
  }

  private static PackageDescriptor properties(byte[] content) {
    try {
      Properties all = new Properties();
      all.load(new StringReader(NameList.text(content)));
      return new PackageDescriptor(
          Format.PROPERTIES, entry -> all.getProperty(Format.PROPERTIES.key(entry), "").strip());
    } catch (IOException | RuntimeException e) {
      throw refused("its %s is malformed (%s)", PROPERTIES, e);
    }
  }

  private static RuntimeException noDescriptor(Packaging packaging) {
    String advice =
        switch (packaging) {
          case JAR -> "A library belongs inside the plugin that uses it";
          case ZIP -> "Zip the contents of the plugin's folder, not the folder itself";
          case FOLDER ->
              "Move plugin jars up into the plugins folder, or hide this folder by starting its"
                  + " name with a dot";
        };
    return refused(
        "it has no manifest with a Plugin-Id, and no %s with a plugin.id at its top. %s",
        PROPERTIES, advice);
  }

  private static Optional<byte[]> read(List<Path> files, Path file) throws IOException {
    return files.contains(file) ? read(Files.newInputStream(file)) : Optional.empty();
  }

  private static Optional<byte[]> read(ZipFile zip, String name) throws IOException {
    ZipEntry entry = zip.getEntry(name);
    return entry == null ? Optional.empty() : read(zip.getInputStream(entry));
  }

  private static Optional<byte[]> read(InputStream stream) throws IOException {
    try (stream) {
      return Optional.of(stream.readNBytes(MAX_BYTES));
    }
  }
}
