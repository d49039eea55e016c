package io.davit.core.internal.local;

import io.davit.api.CapacityReporter;
import io.davit.api.Pool;
import io.davit.api.PoolRequest;
import io.davit.api.ProvisionRequest;
import io.davit.api.StorageException;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Host;
import io.davit.api.host.HostFiles;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import jakarta.inject.Inject;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * A pool is a file system, named after its mount point. It is thin, since directories and images
 * fill as they are written.
 */
record LocalPools(
    Host host,
    HostFiles files,
    Mounts mounts,
    LocalStores stores,
    LocalPaths paths,
    LocalPromises promises)
    implements CapacityReporter {
  @Inject
  LocalPools {}

  @Override
  public List<Pool> pools(PoolRequest request) {
    LocalStore store = stores.on(request.parameters().find(LocalPaths.PATH));
    List<MountEntry> table = mounts.table();
    Pool.Builder pool = measure(store, table);
    try {
      pool.promisedBytes(promised(store, table, promises::read));
    } catch (StorageException e) {
      request.notice("the promised bytes are not known: " + e.getMessage());
    }
    return List.of(pool.build());
  }

  @Override
  public Optional<Pool> thinPoolFor(ProvisionRequest request) {
    LocalVolume volume = stores.named(request.parameters(), request.name());
    if (request.parameters().isSet(OVERCOMMIT)) {
      promises.beginCounting();
    }
    return Optional.of(around(volume));
  }

  @Override
  public Optional<Pool> thinPoolOf(VolumeRequest request) {
    return Optional.of(around(stores.volume(request.volume())));
  }

  private Pool around(LocalVolume volume) {
    List<MountEntry> table = mounts.table();
    return measure(volume.store(), table)
        .promisedBytes(promised(volume.store(), table, store -> promises.besides(volume, store)))
        .build();
  }

  private Pool.Builder measure(LocalStore store, List<MountEntry> table) {
    try {
      FileStore disk = Files.getFileStore(LocalPaths.existing(store.folder()));
      return Pool.builder(nameOf(paths.real(store.folder()), table))
          .thin(true)
          .totalBytes(disk.getTotalSpace())
          .freeBytes(disk.getUsableSpace());
    } catch (IOException e) {
      throw files.failure("measure", store.folder(), e);
    }
  }

  private long promised(
      LocalStore store, List<MountEntry> table, Function<LocalStore, BigInteger> sumOf) {
    // By id, since a bind mount shows one folder in two places.
    Map<Optional<String>, LocalStore> distinct = new HashMap<>();
    sharingWith(store, table).forEach(each -> distinct.putIfAbsent(each.id(), each));
    return distinct.values().stream()
        .map(sumOf)
        .reduce(BigInteger.ZERO, BigInteger::add)
        .min(BigInteger.valueOf(Long.MAX_VALUE))
        .longValue();
  }

  /** The mount table tells which paths share the disk, so that no other disk is touched. */
  private List<LocalStore> sharingWith(LocalStore store, List<MountEntry> table) {
    String pool = nameOf(paths.real(store.folder()), table);
    List<LocalStore> sharing = new ArrayList<>();
    Path home = LocalVolume.parent(host);
    if (nameOf(paths.real(home), table).equals(pool)) {
      sharing.add(LocalStore.inHome(home));
    }
    Stream.concat(
            store.path().map(paths::real).stream(),
            paths.known().stream().filter(path -> nameOf(path, table).equals(pool)))
        .distinct()
        .forEach(path -> sharing.addAll(stores.below(path)));
    return sharing;
  }

  /** A file system that is bound in several places goes by the mount that shows most of it. */
  private static String nameOf(Path real, List<MountEntry> table) {
    return LocalUse.mountUnder(real, table)
        .flatMap(
            under ->
                table.stream()
                    .filter(entry -> entry.deviceNumber().equals(under.deviceNumber()))
                    .min(Comparator.comparingInt(entry -> Path.of(entry.root()).getNameCount())))
        .map(entry -> entry.target().toString())
        .orElse("/");
  }
}
