package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.ReadOnly;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.MountTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * Lets a client stage one volume at several paths, as Nomad does for a reader and a writer.
 *
 * <p>The volume still has one mount, at one of the paths; the others are only on record. When that
 * path is unstaged, the mount moves to another. The last path to leave takes the volume down.
 */
final class StagingPaths {
  private final HostServices host;
  private final NodeRecords records;
  private final BindMounts binding;
  private final Repair repair;

  StagingPaths(PluginCall call, NodeRecords records) {
    this.records = records;
    host = call.host();
    binding = new BindMounts(call, records);
    repair = new Repair(call, records);
  }

  /** Returns the volume to put on record. A reader's must not make the writer's read-only. */
  static Volume keepingWritable(NodeRecord record, Volume volume) {
    if (!ReadOnly.isReadOnly(volume) || ReadOnly.isReadOnly(record.volume)) {
      return volume;
    }
    return volume.toBuilder()
        .accessModes(record.volume.accessModes())
        .mountOptions(record.volume.mountOptions())
        .readOnly(false)
        .build();
  }

  /** Returns whether staging at a path shares a mount with another path that is still in use. */
  boolean shares(NodeRecord record, Volume volume, Path path) {
    if (!Staging.isInUse(record, host.recentMounts())) {
      // A client stages each path again after a reboot, and may never unstage the rest.
      if (!record.otherStagingPaths.isEmpty()) {
        record.otherStagingPaths.clear();
        records.save(record);
      }
      return false;
    }
    if (record.stagingPath.equals(path)) {
      return !record.otherStagingPaths.isEmpty();
    }
    // An unmount takes down the runtime's own staging path, and detaches the node.
    if (record.stagingPath.startsWith(records.stagingRoot())
        || record.volume.volumeMode() != volume.volumeMode()) {
      return false;
    }
    refuseIfTaken(record, path);
    return true;
  }

  /** Notes a path at which the volume has been staged. */
  void join(NodeRecord record, Path path) {
    if (!record.isStagingPath(path)) {
      record.otherStagingPaths.add(path);
      records.save(record);
    }
  }

  /** Unstages one of several paths. The targets stay as they are. */
  void leave(NodeRecord record, Path path) {
    if (record.stagingPath.equals(path)) {
      moveMount(record, record.otherStagingPaths.iterator().next());
    }
    unmountOurs(record, path);
    if (host.mounts().at(record.mountPointIn(path)).isEmpty()) {
      // Ends the copies in other mount namespaces, which would hold up the last unstage.
      MountPoints.remove(RawDevices.stagedFile(path));
      MountPoints.renew(path);
    }
    record.otherStagingPaths.remove(path);
    records.saveIfRoom(record);
  }

  /** The old path stays on record until it is unmounted, so that a retry finds it. */
  private void moveMount(NodeRecord record, Path next) {
    Optional<MountEntry> staged = host.mounts().at(record.stagedAt());
    staged.ifPresent(record::noteOrigin);
    refuseIfTaken(record, next);
    unmountOurs(record, next);
    records.save(record);
    // A dead mount cannot be bound. The next publish mounts the volume again.
    if (staged.isPresent()
        && !MountTable.isRemoved(staged.get())
        && !repair.read(record, record.stagedAt()).dead()) {
      MountPoints.create(record.mountPointIn(next), record.isRaw());
      binding.bind(record.stagedAt(), record.mountPointIn(next), List.of());
    }
    record.otherStagingPaths.add(record.stagingPath);
    record.otherStagingPaths.remove(next);
    record.stagingPath = next;
    records.save(record);
  }

  /** Unmounts what a move has left at a path that is not the mount's. */
  private void unmountOurs(NodeRecord record, Path path) {
    Path point = record.mountPointIn(path);
    if (host.mounts().at(point).filter(record::isShownBy).isPresent()) {
      binding.unmount(point, record.device.isEmpty());
    }
  }

  private void refuseIfTaken(NodeRecord record, Path path) {
    List<MountEntry> table = host.mounts().table();
    Optional<MountEntry> held =
        MountTable.at(table, path)
            .or(() -> MountTable.at(table, RawDevices.stagedFile(path)))
            .filter(entry -> !record.otherStagingPaths.contains(path) || !record.isShownBy(entry));
    if (held.isPresent()) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "%s already holds %s: unmount it first", path, held.get().source());
    }
  }
}
