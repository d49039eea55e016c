package io.davit.core.internal.node;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.FsGroupPolicy;
import io.davit.api.Mounter;
import io.davit.api.Staged;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.MountOptions;
import io.davit.core.internal.calls.Checks;
import io.davit.core.internal.calls.PluginAttachRequest;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.calls.UserMountOptions;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** Sets up and takes down the one mount that a volume has on this node. */
final class Staging {
  private final PluginCall call;
  private final HostServices host;
  private final NodeRecords records;
  private final BindMounts binding;

  Staging(PluginCall call, NodeRecords records) {
    this.call = call;
    this.records = records;
    host = call.host();
    binding = new BindMounts(call, records);
  }

  /** Returns whether no user of the volume may write. */
  static boolean isReadOnly(Volume volume) {
    return volume.readOnly()
        || volume.accessModes().equals(Set.of(AccessMode.READ_ONLY_MANY))
        || UserMountOptions.split(volume.mountOptions()).contains("ro");
  }

  /** Returns whether the staged mount, or the directory that stands for it, is there. */
  static boolean isStaged(NodeRecord record, List<MountEntry> table) {
    return record.linkedDirectory.isPresent()
        || MountPoints.at(table, record.stagedAt()).isPresent();
  }

  /** Checks a volume, and returns its record; a new one is not stored yet. */
  NodeRecord begin(Volume volume, Path stagingPath) {
    call.plugin().require(Mounter.class, "mount");
    Checks.volume(call, volume);
    List<MountEntry> table = host.mounts().table();
    Optional<NodeRecord> known = records.find(call.plugin().id(), volume.handle());
    if (known.isPresent()) {
      NodeRecord old = known.get();
      if (!Provisioners.makerOf(old.volume).equals(Provisioners.makerOf(volume))) {
        throw ErrorKind.ALREADY_EXISTS.error(
            "volume %s of another provisioner has the same handle as %s",
            old.volume.name(), volume.name());
      }
      if (old.stagingPath.equals(stagingPath) && old.volume.volumeMode() == volume.volumeMode()) {
        refuseAnotherFileSystem(old, volume, table);
        old.volume = volume;
        old.targets().stream()
            .filter(
                target ->
                    MountPoints.at(table, target).isPresent()
                        && !BindMounts.isBound(old, target, table))
            .forEach(target -> binding.forget(old, target));
        return old;
      }
      if (isStaged(old, table)) {
        throw ErrorKind.ALREADY_EXISTS.error(
            "volume %s is already staged at %s, with volumeMode %s",
            volume.name(), old.stagingPath, old.volume.volumeMode());
      }
    }
    NodeRecord record = new NodeRecord(call.plugin().id(), volume, stagingPath);
    MountPoints.at(table, record.stagedAt()).ifPresent(entry -> recover(record, entry, table));
    return record;
  }

  void stage(NodeRecord record, MountOptions options) {
    boolean readOnly = isReadOnly(record.volume) || options.readOnly();
    if (host.mounts().at(record.stagedAt()).isEmpty()) {
      record.stagedReadOnly = readOnly;
      record.fsGroup = options.fsGroup();
      record.attachment = options.attachment();
      setUp(record);
      return;
    }
    repairIfDead(record);
    if (record.stagedReadOnly && !readOnly) {
      if (record.device.isEmpty()
          && host.mounts().at(record.stagingPath).filter(MountEntry::readOnly).isPresent()) {
        throw ErrorKind.IN_USE.error(
            "volume %s is mounted read-only on this node: unmount it first", record.volume.name());
      }
      if (record.device.isPresent() && !record.isRaw()) {
        host.commands().check("mount", "-o", "remount,rw", record.stagingPath.toString());
      }
      record.stagedReadOnly = false;
    }
    if (record.device.isPresent()
        && !record.isRaw()
        && !record.stagedReadOnly
        && users(record).isEmpty()) {
      // An earlier try may have ended between mounting the file system and growing it.
      new FileSystems(host)
          .catchUp(
              record,
              record.device.get(),
              UserMountOptions.split(record.volume.mountOptions()),
              call.scope());
    }
    if (call.plugin().info().fsGroupPolicy() == FsGroupPolicy.MOUNT_OPTION
        && options.fsGroup().isPresent()
        && !options.fsGroup().equals(record.fsGroup)) {
      call.scope()
          .notice(
              "the fsGroup is not applied: the volume is already mounted on this node with another");
    }
    records.save(record);
  }

  /** Mounts a dead or vanished staged mount again, and binds its targets to the new one. */
  void repairIfDead(NodeRecord record) {
    if (record.linkedDirectory.isPresent()) {
      return;
    }

    if (host.mounts().at(record.stagedAt()).isPresent()) {
      Probe.Reading reading = read(record, record.stagedAt());
      if (reading.problem().isEmpty()) {
        // An earlier repair may have been cut short.
        binding.rebind(record);
        return;
      }
      if (!reading.dead()) {
        throw ErrorKind.UNAVAILABLE.error(
            "volume %s is mounted, but %s", record.volume.name(), reading.problem().get());
      }
      call.scope()
          .notice(
              "repairing the mount of " + record.volume.name() + ": " + reading.problem().get());
      if (record.device.isPresent()) {

        // The kernel would hand back the dead file system while anything still holds it.
        binding.unbindForRepair(record, target -> true);
        refuseIfUsed(record);
      }
      unmountStaged(record.stagedAt(), record.device, record.isRaw());
      if (record.device.isPresent()) {
        release(Optional.of(record.volume), record.device);
      }
    }
    setUp(record);
  }

  /** Measures a path of the volume. */
  Probe.Reading read(NodeRecord record, Path path) {
    if (record.device.isEmpty() || record.isRaw()) {
      return Probe.read(host.commands(), path, record.isRaw());
    }
    if (!record.stagedReadOnly
        && host.mounts().at(record.stagingPath).filter(Staging::hasStoppedWriting).isPresent()) {
      return Probe.Reading.broken("its file system has turned read-only after errors", true);
    }
    // A file system that has shut down still reports its figures, but no longer its files.
    return Probe.lookAt(host.commands(), path)
        .orElseGet(() -> Probe.read(host.commands(), path, false));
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

  private void setUp(NodeRecord record) {
    for (String program : call.plugin().info().programs()) {
      if (!host.commands().has(program)) {
        throw ErrorKind.UNAVAILABLE.error(
            "plugin %s needs the program %s, which is not installed", record.pluginId, program);
      }
    }
    if (!host.privileged() && !call.plugin().info().programs().isEmpty()) {
      throw needsRoot(record);
    }
    records.save(record);
    MountPoints.create(record.stagingPath, false);
    NodeRequests.Stage request = new NodeRequests.Stage(call, record);
    Staged staged = call.plugin().require(Mounter.class, "mount").stage(request);
    List<Object> saved = List.of(record.device, record.linkedDirectory, record.stagedReadOnly);
    record.device = staged.device();
    record.linkedDirectory = staged.directory().filter(directory -> !host.privileged());
    if (record.device.isEmpty()) {
      // One reader does not make a shared mount read-only. A device it does: other nodes may read
      // it.
      record.stagedReadOnly = request.readOnly();
    }
    // Each save waits twice for the disk, and for a share nothing has changed.
    if (!saved.equals(List.of(record.device, record.linkedDirectory, record.stagedReadOnly))) {
      records.save(record);
    }
    if (record.linkedDirectory.isEmpty()) {
      mountStaged(record, staged, request.mountOptions());
      binding.rebind(record);
    }
  }

  private void mountStaged(NodeRecord record, Staged staged, List<String> options) {
    if (staged.device().isPresent()) {
      if (!host.privileged()) {
        throw needsRoot(record);
      }
      if (record.isRaw()) {
        MountPoints.create(record.stagedAt(), true);
        binding.bind(staged.device().get(), record.stagedAt(), List.of());
      } else {
        new FileSystems(host).mount(record, staged.device().get(), options, call.scope());
      }
    } else if (record.isRaw()) {
      throw ErrorKind.UNSUPPORTED.error("volume %s is not a block device", record.volume.name());
    } else if (staged.directory().isPresent()) {
      binding.bind(staged.directory().get(), record.stagingPath, options);
    } else if (host.mounts().at(record.stagingPath).isEmpty()) {
      throw ErrorKind.FAILED.error(
          "plugin %s mounted nothing at %s", record.pluginId, record.stagingPath);
    }
  }

  private static void refuseAnotherFileSystem(
      NodeRecord record, Volume volume, List<MountEntry> table) {
    if (record.device.isEmpty()
        || record.isRaw()
        || volume.fsType().equals(record.volume.fsType())) {
      return;
    }
    Optional<String> mounted = MountPoints.at(table, record.stagingPath).map(MountEntry::type);
    if (mounted.isPresent() && volume.fsType().isPresent() && !mounted.equals(volume.fsType())) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s is already staged as %s, not %s",
          volume.name(), mounted.get(), volume.fsType().get());
    }
  }

  /** Rebuilds a lost record from a mount that is already at its staging path. */
  private void recover(NodeRecord record, MountEntry staged, List<MountEntry> table) {
    for (NodeRecord other : records.all()) {
      if (other.stagingPath.equals(record.stagingPath)) {
        throw ErrorKind.ALREADY_EXISTS.error(
            "%s holds another volume, %s", record.stagingPath, other.volume.name());
      }
    }
    record.device = RawDevices.behind(staged, record.isRaw());
    record.stagedReadOnly = staged.readOnly();
    record.noteOrigin(staged);
    for (Path view : views(table, staged, Optional.empty())) {
      if (!view.startsWith(records.stagingRoot()) && records.holding(view).isEmpty()) {
        records.claim(view, record);
        record.bound.put(
            view, MountPoints.at(table, view).filter(MountEntry::readOnly).isPresent());
      }
    }
  }

  private List<Path> views(List<MountEntry> table, MountEntry staged, Optional<Path> rawDevice) {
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

  private void unmountStaged(Path stagedAt, Optional<Path> device, boolean raw) {
    // Only while it is mounted: after a reboot, the device's name may be another volume's.
    if (raw && device.isPresent() && host.mounts().at(stagedAt).isPresent()) {
      RawDevices.views(host.commands(), device.get())
          .forEach(view -> host.commands().check("losetup", "--detach", view.toString()));
    }
    binding.unmount(stagedAt, device.isEmpty());
  }

  private void release(Optional<Volume> volume, Optional<Path> device) {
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

  // A staging path that the caller chose is the caller's to remove.
  private void removeMountPoint(Path stagingPath) {
    MountPoints.remove(RawDevices.stagedFile(stagingPath));
    if (stagingPath.startsWith(records.stagingRoot())) {
      MountPoints.remove(stagingPath);
    }
  }

  private void refuseIfUsed(NodeRecord record) {
    refuse("volume " + record.volume.name(), users(record));
  }

  private static void refuse(String what, List<Path> users) {
    if (!users.isEmpty()) {
      throw ErrorKind.IN_USE.error(
          "%s is still mounted at %s: unmount it first", what, users.get(0));
    }
  }

  private static boolean hasStoppedWriting(MountEntry entry) {
    return entry.readOnly() || entry.options().contains("emergency_ro");
  }

  private static StorageException needsRoot(NodeRecord record) {
    return ErrorKind.DENIED.error("mounting volume %s needs root", record.volume.name());
  }
}
