package io.davit.core.internal.local;

import io.davit.api.StorageException;
import io.davit.api.UsageReporter;
import io.davit.api.VolumeMode;
import io.davit.api.VolumeRequest;
import io.davit.api.VolumeUsage;
import io.davit.api.host.HostFiles;
import io.davit.core.internal.local.LocalVolume.Role;
import jakarta.inject.Inject;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;

/** Says what a local volume holds, or where to measure that. */
public final class LocalUsage implements UsageReporter {
  private final LocalStores stores;

  @Inject
  LocalUsage(LocalStores stores) {
    this.stores = stores;
  }

  @Override
  public VolumeUsage usage(VolumeRequest request) {
    LocalVolume volume = stores.volume(request.volume());
    LocalFacts facts = volume.requireFacts();
    return facts.isDirectory()
        ? VolumeUsage.ofPath(volume.directory())
        : ofImage(volume, facts.volumeMode());
  }

  /** Returns whether this plugin has that driver name. */
  public static boolean serves(String driver) {
    return driver.equals(LocalPlugin.DRIVER);
  }

  /**
   * Answers for a listing, which has no time to start a runtime or to parse each record. What is
   * out of the ordinary is unknown here, and left to {@link #usage}.
   *
   * @param directory the plugin's own
   * @param path the volume's attribute of that name, or empty text
   */
  public static VolumeUsage atAGlance(
      HostFiles files, Path directory, String path, String handle, VolumeMode mode) {
    Optional<LocalStore> store =
        path.startsWith("/")
            ? Role.VOLUME.storeIdIn(handle).map(id -> LocalStore.below(Path.of(path), id))
            : Optional.of(LocalStore.inHome(directory.resolve("volumes")));
    Optional<LocalVolume> volume =
        store
            .flatMap(found -> LocalVolume.find(files, found, Role.VOLUME, handle))
            .filter(found -> Files.exists(found.factsFile()) && !mayLeadOffItsPath(found));
    if (volume.isEmpty()) {
      return VolumeUsage.unknown();
    }
    try {
      return Files.isDirectory(volume.get().directory())
          ? VolumeUsage.ofPath(volume.get().directory())
          : ofImage(volume.get(), mode);
    } catch (StorageException e) {
      return VolumeUsage.unknown();
    }
  }

  private static boolean mayLeadOffItsPath(LocalVolume volume) {
    return volume.store().path().isPresent()
        && Stream.of(volume.store().folder(), volume.folder(), volume.directory(), volume.image())
            .anyMatch(Files::isSymbolicLink);
  }

  private static VolumeUsage ofImage(LocalVolume volume, VolumeMode mode) {
    VolumeUsage blocks = VolumeUsage.ofPath(volume.image());
    if (mode == VolumeMode.BLOCK) {
      return blocks;
    }
    try (InputStream in = Files.newInputStream(volume.image())) {
      byte[] start = in.readNBytes(VolumeUsage.SUPERBLOCK_BYTES);
      boolean unformatted = Arrays.equals(start, new byte[start.length]);
      return unformatted ? blocks : VolumeUsage.ofSuperblock(start);
    } catch (IOException e) {
      throw volume.files().failure("read", volume.image(), e);
    }
  }
}
