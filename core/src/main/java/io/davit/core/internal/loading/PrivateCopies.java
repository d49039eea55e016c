package io.davit.core.internal.loading;

import io.davit.api.StorageException;
import io.davit.core.internal.host.FileLocks;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.support.Lazy;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.TreeWalk;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.ZipException;
import org.pf4j.PluginRepository;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Private copies of plugins, so that overwriting or removing the original breaks no call. The
 * folder is locked while its process lives, which tells others when it may be cleared away.
 */
final class PrivateCopies implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(PrivateCopies.class);

  /** The last of the disk is for the catalog, which must record a delete. */
  private static final long ROOM_TO_LEAVE = 1024 * 1024;

  private final Path home;
  private final FileLocks locks;
  private final Lazy<Path> folder;
  private final AtomicInteger count = new AtomicInteger();
  // Held, because the JDK forgets a lock that is not referenced.
  private final List<FileLock> held = new CopyOnWriteArrayList<>();

  /**
   * The repository of one plugin's manager.
   *
   * @param path the jar or folder to load
   * @param made what was made for it; empty for a plugin that runs in place
   */
  record Copy(Path path, Optional<Path> made) implements PluginRepository {
    @Override
    public List<Path> getPluginPaths() {
      return List.of(path);
    }

    @Override
    public boolean deletePluginPath(Path plugin) {
      made.ifPresent(PrivateCopies::remove);
      return made.isPresent();
    }
  }

  PrivateCopies(HostServices host) {
    home = host.home();
    locks = host.locks();
    folder = new Lazy<>(() -> claimFolder(home.resolve("loaded")));
  }

  /**
   * Copies a jar or folder, or unpacks a zip. A full home must not stop deletes, so then a jar or
   * folder runs in place, and a zip from the system's temporary folder.
   */
  Copy make(Path plugin, Packaging packaging) throws IOException {
    long size = PackageFiles.measure(plugin, packaging);
    if (home.toFile().getUsableSpace() < size + ROOM_TO_LEAVE) {
      LOG.debug("{} is not copied to the home, whose disk is nearly full", plugin);
    } else {
      try {
        Path copy = newPath(PrivateFiles.name(plugin));
        return fill(new Copy(copy, Optional.of(copy)), plugin, packaging);
      } catch (ZipException | PackageFiles.TooLarge faultOfThePlugin) {
        throw faultOfThePlugin;
      } catch (IOException | StorageException e) {
        LOG.warn("cannot copy {} to the home: {}", plugin, e.getMessage());
      }
    }
    if (packaging != Packaging.ZIP) {
      return new Copy(plugin, Optional.empty());
    }
    Path temporary = Files.createTempDirectory("davit-plugin");
    return fill(new Copy(temporary.resolve("plugin"), Optional.of(temporary)), plugin, packaging);
  }

  /** Copies a resource of the host to a file, which stays until this object is closed. */
  Path download(URL resource) {
    Path copy = newPath(resource.getPath().replaceFirst(".*/", ""));
    try (InputStream in = resource.openStream()) {
      Files.copy(in, copy);
      return Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rw-------"));
    } catch (IOException e) {
      remove(copy);
      throw PrivateFiles.failure("copy " + resource + " to", copy, e);
    }
  }

  @Override
  public void close() {
    folder.ifMade(PrivateCopies::remove);
    held.forEach(locks::release);
  }

  private Path newPath(String name) {
    return folder.get().resolve(count.incrementAndGet() + "-" + name.replaceAll("[^\\w.-]", "_"));
  }

  private static Copy fill(Copy copy, Path plugin, Packaging packaging) throws IOException {
    try {
      PackageFiles.copy(plugin, packaging, copy.path());
      return copy;
    } catch (IOException | RuntimeException e) {
      copy.deletePluginPath(copy.path());
      throw e;
    }
  }

  private Path claimFolder(Path parent) {
    for (Path other : PrivateFiles.list(parent)) {
      locks
          .tryHold("loaded/" + PrivateFiles.name(other))
          .ifPresent(
              abandoned -> {
                remove(other);
                locks.release(abandoned);
              });
    }
    String name = Long.toHexString(ThreadLocalRandom.current().nextLong());
    locks.tryHold("loaded/" + name).ifPresent(held::add);
    return PrivateFiles.createDirectories(parent.resolve(name));
  }

  private static void remove(Path copy) {
    // The walk would stop on a thread that close() has interrupted.
    boolean interrupted = Thread.interrupted();
    try {
      TreeWalk.walk(copy, (entry, attributes) -> Files.delete(entry));
    } catch (IOException | StorageException e) {
      LOG.debug("could not clear away {}", copy, e);
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
