package io.davit.core.internal.node;

import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.MountEntry;
import io.davit.core.StagedVolume;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.TreeMap;

/**
 * What this node has done, or begun to do, for one volume. Changed only under the volume's lock.
 */
final class NodeRecord implements StagedVolume {
  final String pluginId;
  final Path stagingPath;
  Volume volume;

  /** Whether the runtime attached the volume itself, and so must detach it. */
  boolean attachedByUs;

  boolean stagedReadOnly;
  OptionalInt fsGroup = OptionalInt.empty();
  Map<String, String> attachment = Map.of();
  Optional<Path> device = Optional.empty();

  /** The directory that targets link to, where there are no privileges to bind it. */
  Optional<Path> linkedDirectory = Optional.empty();

  /** The target of the last mount, by which an unmount finds one that was cut short. */
  Optional<Path> headedFor = Optional.empty();

  /** Each target, and whether it is read-only. */
  final Map<Path, Boolean> bound = new TreeMap<>();

  /** What each target was made to show, as {@link #describe} puts it. */
  final Map<Path, String> shown = new HashMap<>();

  NodeRecord(String pluginId, Volume volume, Path stagingPath) {
    this.pluginId = pluginId;
    this.volume = volume;
    this.stagingPath = stagingPath;
  }

  boolean isRaw() {
    return volume.volumeMode() == VolumeMode.BLOCK;
  }

  /** Returns the mount that targets are bound from. */
  Path stagedAt() {
    return isRaw() ? RawDevices.stagedFile(stagingPath) : stagingPath;
  }

  /** Notes that a target is about to show the staged mount. */
  void willShow(Path target, List<MountEntry> table) {
    MountPoints.at(table, stagedAt()).ifPresent(staged -> shown.put(target, describe(staged)));
  }

  /** Returns whether someone else has mounted something at a target, as after a reboot. */
  boolean isTakenOver(Path target, List<MountEntry> table) {
    Optional<MountEntry> staged = MountPoints.at(table, stagedAt());
    return shown.containsKey(target)
        && MountPoints.at(table, target)
            .filter(held -> !describe(held).equals(shown.get(target)))
            .filter(held -> staged.filter(origin -> MountPoints.isViewOf(held, origin)).isEmpty())
            .isPresent();
  }

  /** A raw device's root is left out, since a reader is given a loop device in its place. */
  private String describe(MountEntry entry) {
    return entry.type()
        + " "
        + entry.source()
        + (isRaw() ? "" : " " + entry.root().replaceFirst("//deleted$", ""));
  }

  @Override
  public Volume volume() {
    return volume;
  }

  @Override
  public Path stagingPath() {
    return stagingPath;
  }

  @Override
  public List<Path> targets() {
    return List.copyOf(bound.keySet());
  }

  @Override
  public boolean isReadOnly(Path target) {
    return bound.getOrDefault(target, false);
  }
}
