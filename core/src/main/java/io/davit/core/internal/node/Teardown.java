package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.calls.PluginAttachRequest;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Takes down a staged volume, unless it still has users. */
final class Teardown {
  private final PluginCall call;
  private final HostServices host;
  private final NodeRecords records;
  private final BindMounts binding;

  Teardown(PluginCall call, NodeRecords records) {
    this.call = call;
    this.records = records;
    host = call.host();
    binding = new BindMounts(call, records);
  }

  void unstage(NodeRecord record) {
    refuseIfUsed(record);
    unmountStaged(record.stagedAt(), record.device, record.isRaw());
    release(Optional.of(record.volume), record.device);
    if (record.attachedByUs) {
      PluginAttachRequest.detach(call, record.volume, PluginAttachRequest.thisNode(call));
    }
    removeMountPoint(record.stagingPath);
    records.remove(record);
  }

  /** Unstages from the mount table alone. */
  void unstageUnrecorded(Path stagingPath) {
    List<MountEntry> table = host.mounts().table();
    Optional<MountEntry> raw =
        MountPoints.at(table, stagingPath).isPresent()
            ? Optional.empty()
            : MountPoints.at(table, RawDevices.stagedFile(stagingPath));
    Optional<MountEntry> staged = raw.or(() -> MountPoints.at(table, stagingPath));
    if (staged.isEmpty()
        || records.all().stream().anyMatch(other -> other.stagingPath.equals(stagingPath))) {
      return;
    }
    Optional<Path> device = RawDevices.behind(staged.get(), raw.isPresent());
    refuse(
        stagingPath.toString(),
        views(table, staged.get(), raw.isPresent() ? device : Optional.empty()));
    unmountStaged(staged.get().target(), device, raw.isPresent());
    release(Optional.empty(), device);
    removeMountPoint(stagingPath);
  }

  /** Returns the paths at which the volume is still in use on this node. */
  List<Path> users(NodeRecord record) {
    List<MountEntry> table = host.mounts().table();
    Set<Path> users = new TreeSet<>();
    record.targets().stream()
        .filter(target -> BindMounts.isBound(record, target, table))
        .forEach(users::add);
    // Volumes on one network share can look alike in the table, and their binds outlive the staged
    // mount unharmed. A device is about to go away, so there every view counts, ours or not.
    if (record.device.isPresent()) {
      MountPoints.at(table, record.stagedAt())
          .ifPresent(
              staged ->
                  users.addAll(
                      views(table, staged, record.device.filter(device -> record.isRaw()))));
    }
    return List.copyOf(users);
  }

  /** Leaves nothing behind a failed mount, unless the volume has users or the work may yet land. */
  void undoingOnFailure(NodeRecord record, boolean mayUndo, Runnable work) {
    try {
      work.run();
    } catch (RuntimeException failure) {
      try {
        boolean begun = records.find(record.pluginId, record.volume.handle()).isPresent();
        if (mayUndo
            && begun
            && record.awaitingRebind.isEmpty()
            && !call.scope().remaining().isZero()
            && users(record).isEmpty()) {
          unstage(record);
          // A bind that timed out has left its mount point.
          record.headedFor.filter(record.bound::containsKey).ifPresent(MountPoints::remove);
        }
      } catch (RuntimeException e) {
        call.scope()
            .notice(
                "could not clean up after the failed mount; a later mount or delete will: "
                    + e.getMessage());
      }
      throw failure;
    }
  }

  List<Path> views(List<MountEntry> table, MountEntry staged, Optional<Path> rawDevice) {
    List<String> readOnlyViews =
        rawDevice.stream()
            .flatMap(device -> RawDevices.views(host.commands(), device).stream())
            .map(loop -> "/" + PrivateFiles.name(loop))
            .toList();
    // Propagation can show the staged mount itself under a second prefix.
    int depth = staged.target().getNameCount();
    Path tail = staged.target().subpath(Math.max(0, depth - 3), depth);
    return table.stream()
        .filter(
            entry ->
                MountPoints.isViewOf(entry, staged)
                    || (entry.deviceNumber().equals(staged.deviceNumber())
                        && readOnlyViews.contains(entry.root())))
        .map(MountEntry::target)
        .filter(target -> !target.endsWith(tail))
        .toList();
  }

  void unmountStaged(Path stagedAt, Optional<Path> device, boolean raw) {
    // Only while it is mounted: after a reboot, the device's name may be another volume's.
    if (raw && device.isPresent() && host.mounts().at(stagedAt).isPresent()) {
      RawDevices.views(host.commands(), device.get())
          .forEach(view -> host.commands().check("losetup", "--detach", view.toString()));
    }
    binding.unmount(stagedAt, device.isEmpty());
  }

  void release(Optional<Volume> volume, Optional<Path> device) {
    try {
      call.plugin()
          .require(Mounter.class, "mount")
          .unstage(new NodeRequests.Unstage(call, volume, device));
    } catch (StorageException e) {
      // What does not exist holds nothing here.
      if (e.kind() != ErrorKind.NOT_FOUND) {
        throw e;
      }
    }
  }

  void refuseIfUsed(NodeRecord record) {
    refuse("volume " + record.volume.name(), users(record));
  }

  // A staging path that the caller chose is the caller's to remove.
  private void removeMountPoint(Path stagingPath) {
    MountPoints.remove(RawDevices.stagedFile(stagingPath));
    if (stagingPath.startsWith(records.stagingRoot())) {
      MountPoints.remove(stagingPath);
    }
  }

  private static void refuse(String what, List<Path> users) {
    if (!users.isEmpty()) {
      throw ErrorKind.IN_USE.error(
          "%s is still mounted at %s: unmount it first", what, users.get(0));
    }
  }
}
