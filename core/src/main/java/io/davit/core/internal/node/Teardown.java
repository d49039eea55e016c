package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.calls.PluginAttachRequest;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.BlockDevice;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.Losetup;
import io.davit.core.internal.host.MountTable;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Takes down a staged volume, unless it still has users. */
final class Teardown {
  private final PluginCall call;
  private final HostServices host;
  private final NodeRecords records;
  private final BindMounts binding;
  private final DeviceGuard guard;

  Teardown(PluginCall call, NodeRecords records) {
    this.call = call;
    this.records = records;
    host = call.host();
    binding = new BindMounts(call, records);
    guard = new DeviceGuard(call, records);
  }

  void unstage(NodeRecord record) {
    refuseIfUsed(record);
    Optional<Path> device = guard.ownDevice(record);
    refuseIfRawIsHeld(record);
    // Unmounting a frozen file system would leave its device held for good.
    new Freeze(call, record).thawLeftovers();
    unmountStaged(record);
    // Other mount namespaces keep their copies of a mount until its mount point is removed.
    removeMountPoint(record.stagingPath);
    if (device.isPresent() && !guard.isShared(record)) {
      if (record.deviceIdentity.isEmpty()) {
        // With the mount gone, a retry has no other way to know the device.
        record.deviceIdentity = new BlockDevice(host, device.get()).identity();
        records.saveIfRoom(record);
      }
      if (!guard.isLost(record)) {
        // Ignore binds if another volume's stale bind has this device's name. That bind was made
        // for a disk that has gone, and releasing the device stops it from exposing this one.
        boolean bindsToo = record.isRaw() && !guard.hasStaleBind(record, device.get());
        refuseIfStillHeld(record.volume.name(), device.get(), record.stagingPath, bindsToo);
      }
    }
    release(Optional.of(record.volume), record.device);
    if (record.attachedByUs) {
      PluginAttachRequest.detach(call, record.volume, PluginAttachRequest.thisNode(call));
    }
    records.remove(record);
  }

  /** Fails, before anything has changed, if a raw device could not be released. */
  void refuseIfRawIsHeld(NodeRecord record) {
    if (record.isRaw() && !guard.isShared(record)) {
      guard
          .ownDevice(record)
          .ifPresent(device -> guard.refuseIfRawIsHeld(record.volume.name(), device));
    }
  }

  void refuseIfStillHeld(String volume, Path device, Path stagingPath, boolean bindsToo) {
    dropCopies(device, List.of(stagingPath));
    guard.refuseIfHeld(volume, device, bindsToo);
  }

  /**
   * Another mount namespace keeps its copy of a mount until the mount point is removed, and kubelet
   * removes its own only after an unstage has succeeded.
   */
  void dropCopies(Path device, Collection<Path> unmounted) {
    if (new BlockDevice(host, device).claimant().isPresent()) {
      unmounted.forEach(MountPoints::renew);
    }
  }

  /** Returns the paths at which the volume is still in use on this node. */
  List<Path> users(NodeRecord record) {
    List<MountEntry> table = host.mounts().table();
    Set<Path> users = new TreeSet<>();
    MovedTargets moved = new MovedTargets(host, records, table);
    for (Path target : record.targets()) {
      Path now = moved.locate(record, target);
      if (!now.equals(target) || BindMounts.isBound(record, target, table)) {
        users.add(now);
      }
    }
    // Unrecorded mounts count only for a device, which is about to be removed. On a network share
    // they may be another volume's, and they survive the staged mount's removal anyway.
    if (record.device.isPresent() && (!record.isRaw() || guard.ownDevice(record).isPresent())) {
      MountTable.at(table, record.stagedAt())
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
        if (!Objects.equals(e.getMessage(), failure.getMessage())) {
          call.scope()
              .notice(
                  "could not clean up after the failed mount; a later mount or delete will: "
                      + e.getMessage());
        }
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
    Path tail = staged.target().subpath(Math.max(0, depth - MovedTargets.ECHO_NAMES), depth);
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

  /** Removes the staged mount, and what the runtime has done to the device under it. */
  void unmountStaged(NodeRecord record) {
    Optional<Path> device = guard.ownDevice(record);
    device
        .filter(own -> !guard.isShared(record))
        .ifPresent(own -> beforeUnmount(Optional.of(record.volume), own));
    Runnable unmount = () -> binding.unmount(record.stagedAt(), record.device.isEmpty());
    if (device.isEmpty()) {
      unmount.run();
      record.deviceProtected = false;
    } else if (record.isRaw()) {
      detachViews(device.get());
      unmount.run();
    } else {
      WriteProtection protection = new WriteProtection(host, records);
      if (record.stagedReadOnly
          && host.mounts().at(record.stagedAt()).filter(MountEntry::readOnly).isPresent()) {
        protection.during(record, device.get(), unmount);
      } else {
        unmount.run();
      }
      protection.lift(record, device.get());
    }
  }

  void beforeUnmount(Optional<Volume> volume, Path device) {
    try {
      call.plugin()
          .require(Mounter.class, "mount")
          .beforeUnmount(new NodeRequests.Unstage(call, volume, Optional.of(device)));
    } catch (StorageException e) {
      call.scope().notice("could not prepare " + device + " for the unmount: " + e.getMessage());
    }
  }

  void detachViews(Path device) {
    for (Path view : Losetup.readOnlyOn(host.commands(), device)) {
      Losetup.detach(host.commands(), NodeRequests.plain(call), view);
    }
  }

  void release(Optional<Volume> volume, Optional<Path> device) {
    call.scope().progress("unstaging");
    try {
      call.plugin()
          .require(Mounter.class, "mount")
          .unstage(new NodeRequests.Unstage(call, volume, device));
    } catch (StorageException e) {
      // NOT_FOUND means that the volume has gone, so there is nothing to release.
      if (e.kind() != ErrorKind.NOT_FOUND) {
        throw e;
      }
    }
  }

  void refuseIfUsed(NodeRecord record) {
    refuse("volume " + record.volume.name(), users(record));
  }

  // A staging path that the caller chose is the caller's to remove.
  void removeMountPoint(Path stagingPath) {
    MountPoints.remove(RawDevices.stagedFile(stagingPath));
    if (stagingPath.startsWith(records.stagingRoot())) {
      MountPoints.remove(stagingPath);
    }
  }

  static void refuse(String what, List<Path> users) {
    if (!users.isEmpty()) {
      throw ErrorKind.IN_USE.error(
          "%s is still mounted at %s: unmount it first", what, users.get(0));
    }
  }
}
