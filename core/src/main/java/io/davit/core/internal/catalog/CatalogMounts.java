package io.davit.core.internal.catalog;

import io.davit.api.DevicePaths;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Node;
import io.davit.core.StagedVolume;
import io.davit.core.Usage;
import io.davit.core.claims.MountInfo;
import io.davit.core.internal.node.VolumeMounts;
import io.davit.core.internal.objects.VolumeObject;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Lists this node's mounts with their claims, and checks each as the stream reaches it. */
public final class CatalogMounts {
  private static final Duration PATIENCE = Duration.ofSeconds(10);

  private record Target(StagedVolume staged, Path path) {}

  private record Checked(
      Path target,
      Volume volume,
      Optional<ObjectRef> claim,
      boolean isReadOnly,
      Optional<Usage> usage,
      Optional<String> problem,
      Optional<DevicePaths> paths)
      implements MountInfo {}

  private final CatalogVolumes volumes;
  private final Catalog catalog;
  private final Node node;

  public CatalogMounts(CatalogVolumes volumes) {
    this.volumes = volumes;
    catalog = volumes.catalog();
    node = volumes.runtime().withTimeout(PATIENCE).node();
  }

  public Stream<MountInfo> list() {
    Map<Path, DevicePaths> paths = VolumeMounts.of(node).paths();
    return node.staged().stream()
        .flatMap(staged -> staged.targets().stream().map(path -> new Target(staged, path)))
        .sorted(Comparator.comparing(target -> target.path().toString()))
        .map(
            target -> check(target, Optional.ofNullable(paths.get(target.staged().stagingPath()))));
  }

  /** Returns a volume's targets, but for those of running copies. */
  public List<Path> targets(Volume volume) {
    Transfers transfers = new Transfers(volumes, notice -> {});
    return volumes.runtime().node().targets(volume).stream()
        .filter(target -> !transfers.isOfRunningCopy(target))
        .toList();
  }

  private MountInfo check(Target target, Optional<DevicePaths> paths) {
    Volume volume = target.staged().volume();
    Optional<Usage> usage = Optional.empty();
    Optional<String> problem;
    try {
      Usage measured = node.usage(volume.driver(), volume.handle(), target.path());
      problem = measured.problem();
      if (problem.isEmpty()) {
        usage = Optional.of(measured);
      }
    } catch (StorageException failure) {
      problem = Optional.of(failure.getMessage());
    }
    return new Checked(
        target.path(),
        volume,
        catalog.volume(volume.name()).flatMap(VolumeObject::claim),
        target.staged().isReadOnly(target.path()),
        usage,
        problem,
        paths);
  }
}
