package io.davit.core.internal.local;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.host.Caches;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import io.davit.core.internal.local.LocalVolume.Role;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.slf4j.LoggerFactory;

/**
 * Sums the sizes of a store's volumes, without reading every record for each new volume.
 *
 * <p>Each process adds a byte to one file in the home before and after it changes a volume. While
 * that file has grown only by this process's bytes, only the volumes that it has changed are read
 * again. A sum is kept for a minute, which bounds how long a change by hand goes unseen.
 */
@Singleton
final class LocalPromises {
  private final Host host;
  private final HostFiles files;

  /** By the store's folder. */
  private final Cache<Path, Tally> tallies;

  /** The file's length, had no other process changed anything. */
  private long expectedLength;

  @Inject
  LocalPromises(Host host, HostFiles files, Caches caches) {
    this.host = host;
    this.files = files;
    tallies = caches.create(Duration.ofMinutes(1), 1000);
  }

  /** Has the changes counted from now on. A home that sets no limit is spared that. */
  void beginCounting() {
    if (!Files.exists(counter())) {
      files.createDirectories(host.directory());
      files.createFile(counter());
    }
  }

  /** Runs work that may change what a volume is promised. */
  <T> T changing(LocalVolume volume, Supplier<T> work) {
    note(volume);
    try {
      return work.get();
    } finally {
      note(volume);
    }
  }

  void change(LocalVolume volume, Runnable work) {
    changing(
        volume,
        () -> {
          work.run();
          return true;
        });
  }

  /** Reads every record. */
  BigInteger read(LocalStore store) {
    return new Tally(store).without(Optional.empty());
  }

  /** Returns the sum of all but one volume, which may be of another store. */
  BigInteger besides(LocalVolume volume, LocalStore store) {
    return tallyOf(store)
        .without(Optional.of(volume.key()).filter(key -> volume.store().id().equals(store.id())));
  }

  private synchronized Tally tallyOf(LocalStore store) {
    // The changes of another installation are counted in its own home.
    if (!store.isOf(host.installationId()) || !Files.exists(counter())) {
      return new Tally(store);
    }
    long length = counter().toFile().length();
    if (length != expectedLength) {
      tallies.invalidateAll();
      expectedLength = length;
    }
    return tallies.get(store.folder(), folder -> new Tally(store));
  }

  private synchronized void note(LocalVolume volume) {
    tallies.asMap().values().stream()
        .filter(tally -> tally.store.id().equals(volume.store().id()))
        .forEach(tally -> tally.changed.add(volume.key()));
    try {
      if (Files.exists(counter())) {
        Files.write(counter(), new byte[] {'.'}, StandardOpenOption.APPEND);
        expectedLength++;
      }
    } catch (IOException e) {
      // A full disk must not keep a volume from being deleted.
      LoggerFactory.getLogger(LocalPromises.class).debug("a change was not counted", e);
    }
  }

  private Path counter() {
    return host.directory().resolve("changes");
  }

  /** One store's sizes, by key. Its lock is its own, so a disk that hangs delays no other. */
  private final class Tally {
    private final LocalStore store;
    private final Set<String> changed = ConcurrentHashMap.newKeySet();
    private final Map<String, Long> sizes = new HashMap<>();
    private BigInteger sum = BigInteger.ZERO;
    private boolean listed;

    Tally(LocalStore store) {
      this.store = store;
    }

    synchronized BigInteger without(Optional<String> leftOut) {
      if (!listed) {
        // One listing can miss a copy that is renamed meanwhile, under both its names.
        Stream.of(store, store)
            .flatMap(each -> LocalVolume.all(files, each, Role.VOLUME).stream())
            .forEach(volume -> changed.add(volume.key()));
        listed = true;
      }
      for (String key : List.copyOf(changed)) {
        if (!leftOut.equals(Optional.of(key))) {
          reread(key);
        }
      }
      return sum.subtract(leftOut.map(this::sizeOf).orElse(BigInteger.ZERO));
    }

    private void reread(String key) {
      // Before the reading, so that a change during it is not lost.
      changed.remove(key);
      try {
        long size = LocalVolume.withKey(files, store, Role.VOLUME, key).promisedBytes();
        sum = sum.subtract(sizeOf(key)).add(BigInteger.valueOf(size));
        sizes.put(key, size);
      } catch (RuntimeException e) {
        changed.add(key);
        throw e;
      }
    }

    private BigInteger sizeOf(String key) {
      return BigInteger.valueOf(sizes.getOrDefault(key, 0L));
    }
  }
}
