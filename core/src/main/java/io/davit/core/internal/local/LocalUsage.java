package io.davit.core.internal.local;

import io.davit.api.StorageException;
import io.davit.api.UsageReporter;
import io.davit.api.VolumeMode;
import io.davit.api.VolumeRequest;
import io.davit.api.VolumeUsage;
import io.davit.api.host.HostFiles;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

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
        ? VolumeUsage.ofDirectory(volume.directory())
        : ofImage(volume, facts.volumeMode());
  }

  /** Returns whether this plugin has that driver name. */
  public static boolean serves(String driver) {
    return driver.equals(LocalPlugin.DRIVER);
  }

  /**
   * Answers for a listing, which has no time to start a runtime or to parse each record. It knows
   * only the volumes in the home.
   *
   * @param directory the plugin's own
   */
  public static VolumeUsage atAGlance(
      HostFiles files, Path directory, String handle, VolumeMode mode) {
    Optional<LocalVolume> volume =
        LocalVolume.find(
                files,
                LocalStore.inHome(directory.resolve("volumes")),
                LocalVolume.Role.VOLUME,
                handle)
            .filter(found -> Files.exists(found.factsFile()));
    if (volume.isEmpty()) {
      return VolumeUsage.unknown();
    }
    try {
      return Files.isDirectory(volume.get().directory())
          ? VolumeUsage.ofDirectory(volume.get().directory())
          : ofImage(volume.get(), mode);
    } catch (StorageException e) {
      return VolumeUsage.unknown();
    }
  }

  private static VolumeUsage ofImage(LocalVolume volume, VolumeMode mode) {
    VolumeUsage blocks = VolumeUsage.ofDirectory(volume.image());
    try {
      return mode == VolumeMode.BLOCK ? blocks : Superblock.usage(volume.image()).orElse(blocks);
    } catch (IOException e) {
      throw volume.files().failure("read", volume.image(), e);
    }
  }
}
