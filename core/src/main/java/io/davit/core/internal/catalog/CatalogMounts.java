package io.davit.core.internal.catalog;

import io.davit.api.DevicePaths;
import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.core.Usage;
import io.davit.core.Volumes;
import io.davit.core.claims.MountInfo;
import io.davit.core.internal.node.MountSurvey;
import io.davit.core.internal.objects.VolumeObject;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Lists this node's mounts with their claims. */
public final class CatalogMounts {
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

  public CatalogMounts(CatalogVolumes volumes) {
    this.volumes = volumes;
  }

  public List<MountInfo> list(boolean measure) {
    return list(
        volumes.runtime(),
        measure,
        volume -> volumes.catalog().volume(volume.name()).flatMap(VolumeObject::claim));
  }

  /** Lists the mounts of any runtime, given the way to their claims. */
  public static List<MountInfo> list(
      Volumes runtime, boolean measure, Function<Volume, Optional<ObjectRef>> claims) {
    return MountSurvey.of(runtime, any -> true, measure).stream()
        .<MountInfo>map(
            mount ->
                new Checked(
                    mount.target(),
                    mount.staged().volume(),
                    claims.apply(mount.staged().volume()),
                    mount.staged().isReadOnly(mount.target()),
                    mount.usage(),
                    mount.problem(),
                    mount.paths()))
        .toList();
  }

  /** Returns a volume's targets, but for those of running copies. */
  public List<Path> targets(Volume volume) {
    Transfers transfers = new Transfers(volumes, notice -> {});
    return volumes.runtime().node().targets(volume).stream()
        .filter(target -> !transfers.isOfRunningCopy(target))
        .toList();
  }
}
