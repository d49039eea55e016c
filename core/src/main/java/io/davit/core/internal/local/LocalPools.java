package io.davit.core.internal.local;

import io.davit.api.CapacityReporter;
import io.davit.api.Pool;
import io.davit.api.PoolRequest;
import io.davit.api.ProvisionRequest;
import io.davit.api.StorageException;
import io.davit.api.VolumeRequest;
import io.davit.api.host.HostFiles;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import io.davit.core.internal.local.LocalVolume.Role;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A pool is a file system. It is thin, since directories and images fill as they are written. */
record LocalPools(HostFiles files, Mounts mounts, LocalDisk disk) implements CapacityReporter {
  @Inject
  LocalPools {}

  @Override
  public List<Pool> pools(PoolRequest request) {
    Path folder = disk.requireMounted();
    Pool.Builder pool = measure(folder);
    try {
      pool.promisedBytes(promised(folder, Optional.empty()));
    } catch (StorageException e) {
      request.notice("the promised bytes are not known: " + e.getMessage());
    }
    return List.of(pool.build());
  }

  @Override
  public Optional<Pool> thinPoolFor(ProvisionRequest request) {
    Path folder = disk.requireMounted();
    return around(folder, LocalVolume.named(files, folder, Role.VOLUME, request.name()));
  }

  @Override
  public Optional<Pool> thinPoolOf(VolumeRequest request) {
    Path folder = disk.requireMounted();
    return around(folder, LocalVolume.withHandle(files, folder, request.volume().handle()));
  }

  private Optional<Pool> around(Path folder, LocalVolume volume) {
    return Optional.of(
        measure(folder).promisedBytes(promised(folder, Optional.of(volume))).build());
  }

  private Pool.Builder measure(Path folder) {
    Path real = nearest(folder);
    try {
      FileStore store = Files.getFileStore(real);
      return Pool.builder(mountPointOf(real, mounts.table()).toString())
          .thin(true)
          .totalBytes(store.getTotalSpace())
          .freeBytes(store.getUsableSpace());
    } catch (IOException e) {
      throw files.failure("measure", folder, e);
    }
  }

  private long promised(Path folder, Optional<LocalVolume> leftOut) {
    // One listing can miss a copy that is renamed meanwhile, under both its names.
    return Stream.generate(() -> LocalVolume.all(files, folder, Role.VOLUME))
        .limit(2)
        .flatMap(List::stream)
        .distinct()
        .filter(volume -> !leftOut.equals(Optional.of(volume)))
        .mapToLong(LocalVolume::promisedBytes)
        .reduce(0, (sum, size) -> sum + Math.min(size, Long.MAX_VALUE - sum));
  }

  /** Returns the folder without links or, before its first volume, the one that will hold it. */
  private Path nearest(Path folder) {
    Path parent = folder.getParent();
    if (parent != null && Files.notExists(folder)) {
      return nearest(parent);
    }
    try {
      return folder.toRealPath();
    } catch (IOException e) {
      throw files.failure("read", folder, e);
    }
  }

  /** A file system that is bound in several places goes by the mount that shows most of it. */
  private static Path mountPointOf(Path real, List<MountEntry> table) {
    return LocalUse.mountUnder(real, table)
        .flatMap(
            under ->
                table.stream()
                    .filter(entry -> entry.deviceNumber().equals(under.deviceNumber()))
                    .min(Comparator.comparingInt(entry -> Path.of(entry.root()).getNameCount())))
        .map(MountEntry::target)
        .orElse(real);
  }
}
