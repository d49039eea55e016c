package io.davit.core.internal.catalog;

import io.davit.api.AccessMode;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.StagedVolume;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.PluginNames;
import io.davit.core.internal.volumes.AttachmentRecords;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Who uses a volume's data, under whichever volume object's name. Each answer is read afresh. */
record VolumeUsers(CatalogVolumes volumes, Volume volume) {
  /** Returns each mount and attachment, in words, but for those of copies. */
  List<String> all() {
    return find(true);
  }

  /** Like {@link #all}, without the mounts that only read. */
  List<String> writers() {
    return find(false);
  }

  /** Returns why this process cannot mount the volume beside its users, if it cannot. */
  Optional<String> obstacleToSecondMount(ClaimObject claim) {
    if (volume.volumeMode() == VolumeMode.BLOCK) {
      return Optional.of("it is a raw device");
    }
    Set<AccessMode> alone = Set.of(AccessMode.READ_WRITE_ONCE_POD);
    if (claim.accessModes().equals(alone) || volume.accessModes().equals(alone)) {
      return Optional.of("it is " + AccessMode.READ_WRITE_ONCE_POD);
    }
    return nodes().stream()
        .map(node -> "it is attached to " + node)
        .findFirst()
        .or(
            () ->
                staged()
                    .filter(this::isAClients)
                    .map(each -> "a CSI client has it staged")
                    .findFirst());
  }

  /** Returns where this node has it mounted. */
  Stream<Path> targets(boolean readersToo) {
    return staged()
        .flatMap(
            each -> each.targets().stream().filter(path -> readersToo || !each.isReadOnly(path)));
  }

  private List<String> find(boolean readersToo) {
    String copies = Transfers.copyPrefix(volumes);
    return Stream.of(
            targets(readersToo)
                .filter(path -> !path.toString().startsWith(copies))
                .map(path -> "the mount at " + path),
            staged()
                .filter(each -> isAClients(each) && each.targets().isEmpty())
                .map(each -> "the staged mount at " + each.stagingPath()),
            nodes().stream().map(node -> "the attachment to " + node))
        .flatMap(users -> users)
        .toList();
  }

  private boolean isAClients(StagedVolume staged) {
    return !staged.stagingPath().startsWith(volumes.runtime().home().resolve("staging"));
  }

  private List<String> nodes() {
    return new AttachmentRecords(volumes.runtime().home(), volumes.pluginId(volume))
        .nodesOf(volume.handle());
  }

  private Stream<StagedVolume> staged() {
    Set<String> drivers = Set.copyOf(PluginNames.of(volumes.runtime(), volume.driver()));
    return volumes.runtime().node().staged().stream()
        .filter(each -> drivers.contains(each.volume().driver()))
        .filter(each -> each.volume().handle().equals(volume.handle()));
  }
}
