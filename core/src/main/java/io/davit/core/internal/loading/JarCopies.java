package io.davit.core.internal.loading;

import io.davit.api.StorageException;
import io.davit.core.internal.host.FileLocks;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.support.Lazy;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Private copies of plugin jars, so that overwriting or removing the original breaks no call. The
 * folder is locked while its process lives, which tells others when it may be cleared away.
 */
final class JarCopies implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(JarCopies.class);

  /** The last of the disk is for the catalog, which must record a delete. */
  private static final long ROOM_TO_LEAVE = 1024 * 1024;

  private final Path home;
  private final FileLocks locks;
  private final Lazy<Path> folder;
  private final Set<Path> made = ConcurrentHashMap.newKeySet();
  private final AtomicInteger count = new AtomicInteger();
  // Held, because the JDK forgets a lock that is not referenced.
  private final List<FileLock> held = new CopyOnWriteArrayList<>();

  JarCopies(HostServices host) {
    home = host.home();
    locks = host.locks();
    folder = new Lazy<>(() -> claimFolder(home.resolve("loaded")));
  }

  /** Returns the jar itself if it cannot be copied: a full disk must not stop deletes. */
  Path make(Path jar) {
    if (home.toFile().getUsableSpace() < jar.toFile().length() + ROOM_TO_LEAVE) {
      LOG.debug("loading {} in place, as the disk is nearly full", jar);
      return jar;
    }
    try {
      return copy(jar.toUri().toURL());
    } catch (IOException | StorageException e) {
      LOG.warn("loading {} in place: {}", jar, e.getMessage());
      return jar;
    }
  }

  Path copy(URL jar) {
    String name = jar.getPath().replaceFirst(".*/", "").replaceAll("[^\\w.-]", "_");
    Path copy = folder.get().resolve(count.incrementAndGet() + "-" + name);
    made.add(copy);
    try (InputStream in = jar.openStream()) {
      Files.copy(in, copy);
      Files.setPosixFilePermissions(copy, PosixFilePermissions.fromString("rw-------"));
      return copy;
    } catch (IOException e) {
      discard(copy);
      throw PrivateFiles.failure("copy " + jar + " to", copy, e);
    }
  }

  void discard(Path copy) {
    if (made.remove(copy)) {
      PrivateFiles.delete(copy);
    }
  }

  @Override
  public void close() {
    folder.ifMade(JarCopies::remove);
    held.forEach(locks::release);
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

  private static void remove(Path folder) {
    try {
      PrivateFiles.list(folder).forEach(PrivateFiles::delete);
      PrivateFiles.delete(folder);
    } catch (StorageException e) {
      LOG.debug("could not clear away {}", folder, e);
    }
  }
}
