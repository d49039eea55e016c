package io.davit.crash;

import io.davit.api.Mounter;
import io.davit.api.PluginInfo;
import io.davit.api.ProvisionRequest;
import io.davit.api.ProvisionResult;
import io.davit.api.Provisioner;
import io.davit.api.Sizes;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.VolumeRequest;
import io.davit.core.DavitBuilder;
import io.davit.core.GuiceModules;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.testkit.FakeNode;
import jakarta.inject.Inject;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Local directories, and folders of a second plugin. Without root a mount is a link, so a real copy
 * can run between them.
 */
record TwoBackEnds(Path home, FakeNode node) implements BackEnd {
  static final String OTHER_CLASS = "other";

  /** Keeps each volume as a folder. */
  public static final class Folders implements StoragePlugin, Provisioner, Mounter {
    private final Path root;

    @Inject
    Folders(TwoBackEnds backEnds) {
      root = backEnds.folders();
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("folders").build();
    }

    @Override
    public ProvisionResult provision(ProvisionRequest request) {
      PrivateFiles.createDirectories(root.resolve(request.name()));
      return ProvisionResult.builder(request.name(), request.sizeBytes(Sizes.MIB, Sizes.MIB))
          .build();
    }

    @Override
    public void abandon(ProvisionRequest request) {
      erase(root.resolve(request.name()));
    }

    @Override
    public void delete(VolumeRequest request) {
      erase(root.resolve(request.volume().handle()));
    }

    @Override
    public Staged stage(StageRequest request) {
      return Staged.asDirectory(root.resolve(request.volume().handle()));
    }

    private static void erase(Path folder) {
      if (Files.exists(folder)) {
        DiskImage.erase(folder);
      }
    }
  }

  @Override
  public DavitBuilder connect(DavitBuilder builder) {
    return GuiceModules.install(
        builder.privileged(false).localPlugin(true).plugin(Folders.class),
        binder -> binder.bind(TwoBackEnds.class).toInstance(this));
  }

  @Override
  public String manifests() {
    return BackEnd.storageClass("local.davit.io", Map.of())
        + BackEnd.storageClass("folders", Map.of())
            .replace("name: " + CLASS, "name: " + OTHER_CLASS);
  }

  @Override
  public Map<String, Long> volumes() {
    return Stream.of(home.resolve("plugins/local/volumes"), folders())
        .flatMap(root -> PrivateFiles.list(root).stream())
        .collect(Collectors.toMap(PrivateFiles::name, folder -> 0L));
  }

  @Override
  public long unitBytes() {
    return 2 * Sizes.MIB;
  }

  private Path folders() {
    return home.resolve("folders");
  }
}
