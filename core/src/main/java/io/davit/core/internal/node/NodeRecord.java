package io.davit.core.internal.node;

import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.MountEntry;
import io.davit.core.StagedVolume;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * What this node has done, or begun to do, for one volume. Changed only under the volume's lock.
 */
final class NodeRecord implements StagedVolume {
  /**
   * In {@link #mountedAs}: the target was recovered from the mount table, so it may belong to any
   * volume with this handle.
   */
  static final String ANY_NAME = "";

  final String pluginId;
  Volume volume;

  /** Where the volume's one mount is. */
  Path stagingPath;

  /** Further paths at which a client has staged it; see {@link StagingPaths}. */
  final Set<Path> otherStagingPaths = new TreeSet<>();

  /** Whether the runtime attached the volume itself, and so must detach it. */
  boolean attachedByUs;

  boolean stagedReadOnly;
  OptionalInt fsGroup = OptionalInt.empty();
  Map<String, String> attachment = Map.of();
  Optional<Path> device = Optional.empty();

  /** Which disk the device was when it was staged. Release 0.1.0 did not record it. */
  Optional<String> deviceIdentity = Optional.empty();

  /** Whether someone else had the device first. Its plugin then decides whether to release it. */
  boolean deviceShared;

  /** Whether the runtime has set the device read-only, and so must set it back. */
  boolean deviceProtected;

  /** The directory that targets link to, where there are no privileges to bind it. */
  Optional<Path> linkedDirectory = Optional.empty();

  /** The target of the latest mount call, so that an unmount can clean up if that was cut short. */
  Optional<Path> headedFor = Optional.empty();

  /** Each target, and whether it is read-only. */
  final Map<Path, Boolean> bound = new TreeMap<>();

  /** The per-mount flags that were asked for, of each target that has any. */
  final Map<Path, List<String>> flags = new TreeMap<>();

  /**
   * The name of the volume that each target was mounted for, where that is not {@link #volume}. Two
   * volume objects may share a handle, and so this record.
   */
  final Map<Path, String> mountedAs = new TreeMap<>();

  /**
   * The mounts that targets were bound from, which tell a bind of ours from someone else's mount.
   */
  final Set<String> origins = new TreeSet<>();

  /** Targets that a repair has unbound, and must bind again. */
  final Set<Path> awaitingRebind = new TreeSet<>();

  NodeRecord(String pluginId, Volume volume, Path stagingPath) {
    this.pluginId = pluginId;
    this.volume = volume;
    this.stagingPath = stagingPath;
  }

  /** Replaces {@link #volume}, remembering which volume each existing target was mounted for. */
  void passTo(Volume next) {
    bound.keySet().forEach(target -> mountedAs.putIfAbsent(target, volume.name()));
    mountedAs.values().removeIf(next.name()::equals);
    volume = next;
  }

  /** Returns whether a target may have been mounted for the volume of this name and handle. */
  boolean isMountedAs(Path target, String name, String handle) {
    String known = mountedAs.getOrDefault(target, volume.name());
    return known.equals(name) || (known.equals(ANY_NAME) && volume.handle().equals(handle));
  }

  /** Returns the name of the volume that a target was mounted for, as far as that is known. */
  String nameAt(Path target) {
    String known = mountedAs.getOrDefault(target, ANY_NAME);
    return known.equals(ANY_NAME) ? volume.name() : known;
  }

  void noteOrigin(MountEntry staged) {
    origins.add(origin(staged));
  }

  /** Returns whether a mount at one of the targets shows this volume. */
  boolean isShownBy(MountEntry entry) {
    return isShownBy(entry, entry.target());
  }

  /** The same, for a mount that has moved away from its recorded target. */
  boolean isShownBy(MountEntry entry, Path target) {
    return origins.contains(origin(entry))
        || TargetCovers.isCover(entry)
        || (isRaw() && isReadOnly(target) && entry.root().startsWith("/loop"));
  }

  private static String origin(MountEntry entry) {
    return String.join(" ", entry.deviceNumber(), entry.type(), entry.source(), entry.root());
  }

  boolean isStagingPath(Path path) {
    return stagingPath.equals(path) || otherStagingPaths.contains(path);
  }

  boolean isRaw() {
    return volume.volumeMode() == VolumeMode.BLOCK;
  }

  /** Returns the mount that targets are bound from. */
  Path stagedAt() {
    return mountPointIn(stagingPath);
  }

  Path mountPointIn(Path staging) {
    return isRaw() ? RawDevices.stagedFile(staging) : staging;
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
