package io.davit.core.internal.loading;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.StoragePlugin;
import io.davit.core.internal.support.Machine;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.Version;
import java.io.IOException;
import java.io.InputStream;
import java.net.JarURLConnection;
import java.net.URI;
import java.net.URL;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import org.jspecify.annotations.Nullable;
import org.pf4j.ClassLoadingStrategy;
import org.pf4j.DefaultVersionManager;
import org.pf4j.ManifestPluginDescriptorFinder;
import org.pf4j.PluginClassLoader;
import org.pf4j.PluginDependency;
import org.pf4j.PluginDescriptor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One state of one jar: what its PF4J manifest says, and how its class is loaded. */
final class PluginJar implements PluginSource {
  private static final Logger LOG = LoggerFactory.getLogger(PluginJar.class);
  private static final String SERVICES = "META-INF/services/" + StoragePlugin.class.getName();

  private final JarStamp stamp;
  private final JarCopies copies;
  private final ClassLoader parent;
  private final @Nullable PluginDescriptor descriptor;
  private final String unreadable;

  PluginJar(JarStamp stamp, JarCopies copies, ClassLoader parent) {
    this.stamp = stamp;
    this.copies = copies;
    this.parent = parent;
    PluginDescriptor found = null;
    String problem = "";
    try {
      found = new ManifestPluginDescriptorFinder().find(stamp.path());
    } catch (RuntimeException e) {
      Throwable cause = Objects.requireNonNullElse(e.getCause(), e);
      problem = "it is not a whole jar with a manifest (" + cause + ")";
    }
    descriptor = found;
    unreadable = problem;
  }

  @Override
  public String id() {
    return descriptor == null || isBlank(descriptor.getPluginId())
        ? PrivateFiles.name(stamp.path())
        : descriptor.getPluginId();
  }

  @Override
  public String version() {
    return descriptor == null || isBlank(descriptor.getVersion()) ? "" : descriptor.getVersion();
  }

  @Override
  public Optional<Path> jar() {
    return Optional.of(stamp.path());
  }

  /** Orders versions; one that is malformed counts as the oldest. */
  static int compareVersions(String first, String second) {
    return new DefaultVersionManager()
        .compareVersions(isVersion(first) ? first : "0.0.0", isVersion(second) ? second : "0.0.0");
  }

  @Override
  public Code open(boolean live) {
    PluginDescriptor checked = checkedDescriptor();
    Path copy = copies.make(stamp.path());
    // PF4J wants a manager only to reach other plugins' classes, which the check has ruled out.
    PluginClassLoader loader =
        new PluginClassLoader(null, checked, parent, ClassLoadingStrategy.ADP);
    Runnable release = () -> release(loader, copy);
    boolean opened = false;
    try (JarFile jar = new JarFile(copy.toFile(), false)) {
      if (!JarStamp.of(stamp.path()).equals(stamp)) {
        throw refused("it changed while it was read");
      }
      // Reading every entry would slow each start, so a jar that has long been at rest is trusted.
      if (live || stamp.isRecent()) {
        verifyChecksums(jar);
      }
      loader.addFile(copy.toFile());
      Class<?> type = Class.forName(pluginClassName(jar), false, loader);
      if (!StoragePlugin.class.isAssignableFrom(type)) {
        throw refused(type.getName() + " does not implement " + StoragePlugin.class.getName());
      }
      opened = true;
      return new Code(type.asSubclass(StoragePlugin.class), release);
    } catch (ClassNotFoundException e) {
      throw refused("its services file names " + e.getMessage() + ", which is not in the jar");
    } catch (IOException e) {
      throw refused("it is not a whole jar (" + e + ")");
    } finally {
      if (!opened) {
        release.run();
      }
    }
  }

  private PluginDescriptor checkedDescriptor() {
    if (descriptor == null) {
      throw refused(unreadable);
    }
    if (stamp.openToAll() && Machine.isRoot()) {
      throw refused("anyone may write to it or its folder, and Davit runs as root: chmod o-w");
    }
    if (isBlank(descriptor.getPluginId())) {
      throw refused("its manifest has no Plugin-Id");
    }
    if (!isVersion(version())) {
      throw refused("its manifest needs a Plugin-Version such as 1.0.0");
    }
    String requires = descriptor.getRequires();
    if (isBlank(requires) || requires.equals("*")) {
      throw refused("its manifest needs Plugin-Requires, the oldest Davit that it works with");
    }
    if (!accepts(requires)) {
      throw refused("it requires Davit " + requires + ", and this is " + Version.CURRENT);
    }
    if (!descriptor.getDependencies().isEmpty()) {
      throw refused(
          "it depends on the plugins "
              + descriptor.getDependencies().stream().map(PluginDependency::getPluginId).toList()
              + ", but a plugin must bundle all that it needs");
    }
    return descriptor;
  }

  private static boolean accepts(String requires) {
    try {
      return new DefaultVersionManager()
          .checkVersionConstraint(
              Version.CURRENT, isVersion(requires) ? ">=" + requires : requires);
    } catch (RuntimeException e) {
      throw refused("its Plugin-Requires, \"" + requires + "\", is not a version or a range");
    }
  }

  // Only our own services file: those of bundled libraries are none of our business.
  private static String pluginClassName(JarFile jar) throws IOException {
    JarEntry entry = jar.getJarEntry(SERVICES);
    if (entry == null) {
      throw refused("it has no extension: name the plugin's class in " + SERVICES);
    }
    try (InputStream in = jar.getInputStream(entry)) {
      List<String> names =
          new String(in.readNBytes(1 << 16), UTF_8)
              .lines()
              .map(line -> line.replaceFirst("#.*", "").strip())
              .filter(name -> !name.isEmpty())
              .distinct()
              .toList();
      if (names.size() != 1) {
        throw refused(SERVICES + " must name one extension, not " + names.size());
      }
      return names.get(0);
    }
  }

  // A file that is overwritten without being cut first can look whole while it is half new.
  private static void verifyChecksums(JarFile jar) throws IOException {
    byte[] buffer = new byte[8192];
    for (JarEntry entry : Collections.list(jar.entries())) {
      try (CheckedInputStream in = new CheckedInputStream(jar.getInputStream(entry), new CRC32())) {
        while (in.read(buffer) >= 0) {
          // One buffer for all entries keeps a starting process small.
        }
        if (in.getChecksum().getValue() != entry.getCrc()) {
          throw new IOException(entry.getName() + " is damaged");
        }
      }
    }
  }

  private void release(PluginClassLoader loader, Path copy) {
    try {
      loader.close();
      // The JDK keeps a jar open for good once a resource's URL has been read; this closes it.
      URL root = URI.create("jar:" + copy.toFile().getCanonicalFile().toURI() + "!/").toURL();
      ((JarURLConnection) root.openConnection()).getJarFile().close();
    } catch (IOException e) {
      LOG.debug("could not close {}", copy, e);
    }
    copies.discard(copy);
    RecordLinkage.forgetLastRecord();
  }

  private static boolean isVersion(String text) {
    try {
      return new DefaultVersionManager().compareVersions(text, text) == 0;
    } catch (RuntimeException e) {
      return false;
    }
  }

  private static boolean isBlank(@Nullable String text) {
    return text == null || text.isBlank();
  }

  private static StorageException refused(String reason) {
    return new StorageException(ErrorKind.INVALID, reason);
  }
}
