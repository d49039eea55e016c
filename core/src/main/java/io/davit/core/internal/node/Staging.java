package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.FsGroupPolicy;
import io.davit.api.Mounter;
import io.davit.api.Staged;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.MountOptions;
import io.davit.core.internal.calls.Checks;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.calls.ReadOnly;
import io.davit.core.internal.calls.UserMountOptions;
import io.davit.core.internal.calls.VolumeSources;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.MountTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Sets up the one mount that a volume has on this node. */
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

  /** Returns whether the staged mount, or the directory that stands for it, is there. */
  static boolean isStaged(NodeRecord record, List<MountEntry> table) {
    return record.linkedDirectory.isPresent()
        || MountTable.at(table, record.stagedAt()).isPresent();
  }

  /** Returns false for a record that only tells of the past, as after a reboot. */
  static boolean isInUse(NodeRecord record, List<MountEntry> table) {
    return isStaged(record, table)
        || !record.awaitingRebind.isEmpty()
        || record.targets().stream().anyMatch(target -> BindMounts.isBound(record, target, table));
  }

  /** Checks a volume, and returns its record; a new one is not stored yet. */
  NodeRecord begin(Volume volume, Path stagingPath) {
    call.plugin().require(Mounter.class, "mount");
    Checks.volume(call, volume);
    List<MountEntry> table = host.recentMounts();
    Optional<NodeRecord> known = records.find(call.plugin().id(), volume.handle());
    if (known.isPresent()) {
      NodeRecord old = known.get();
      if (!Provisioners.makerOf(old.volume).equals(Provisioners.makerOf(volume))) {
        throw ErrorKind.ALREADY_EXISTS.error(
            "volume %s of another provisioner has the same handle as %s",
            old.volume.name(), volume.name());
      }
      if (isInUse(old, table)) {
        VolumeSources.refuseIfDifferent(volume, old.volume, "is mounted on this node");
        VolumeSources.refuseOtherSecret(volume, old.volume, host);
      }
      if (old.stagingPath.equals(stagingPath) && old.volume.volumeMode() == volume.volumeMode()) {
        refuseAnotherFileSystem(old, volume, table);
        // The caller may have held on to its volume since before that grew.
        long grownTo = isStaged(old, table) ? old.volume.sizeBytes() : 0;
        old.passTo(volume.toBuilder().sizeBytes(Math.max(volume.sizeBytes(), grownTo)).build());
        old.targets().stream()
            .filter(
                target ->
                    MountTable.at(table, target).isPresent()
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
    MountTable.at(table, record.stagedAt())
        .ifPresent(entry -> new RecordRecovery(call, records).recover(record, entry, table));
    return record;
  }

  void stage(NodeRecord record, MountOptions options) {
    boolean readOnly = ReadOnly.isReadOnly(record.volume) || options.readOnly();
    if (host.recentMountAt(record.stagedAt()).isEmpty()) {
      record.stagedReadOnly = readOnly;
      record.fsGroup = options.fsGroup();
      record.attachment = options.attachment();
      TargetCovers.ifItFails(record, host, () -> setUp(record));
      return;
    }
    new Freeze(call, record).thawLeftovers();
    repairIfDead(record);
    if (record.stagedReadOnly && !readOnly) {
      if (record.device.isEmpty()
          && host.mounts().at(record.stagingPath).filter(MountEntry::readOnly).isPresent()) {
        throw ErrorKind.IN_USE.error(
            "volume %s is mounted read-only on this node: unmount it first", record.volume.name());
      }
      if (record.device.isPresent() && !record.isRaw()) {
        new WriteProtection(host, records).lift(record, record.device.get());
        host.commands().check("mount", "-o", "remount,rw", record.stagingPath.toString());
      }
      record.stagedReadOnly = false;
    }
    if (record.device.isPresent()
        && !record.isRaw()
        && !record.stagedReadOnly
        && new Teardown(call, records).users(record).isEmpty()) {
      // An earlier try may have ended between mounting the file system and growing it.
      new FileSystems(call, records)
          .catchUp(
              record, record.device.get(), UserMountOptions.split(record.volume.mountOptions()));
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
    refuseIfRemoved(record);
    TargetCovers.ifItFails(
        record,
        host,
        () -> {
          if (new Repair(call, records).clearIfDead(record)) {
            setUp(record);
          }
        });
  }

  void refuseIfRemoved(NodeRecord record) {
    if (!record.isRaw()
        && host.recentMountAt(record.stagingPath).filter(MountTable::isRemoved).isPresent()) {
      throw ErrorKind.NOT_FOUND.error(
          "the directory of volume %s was removed while it was mounted: unmount it everywhere, then restore the directory or delete the volume",
          record.volume.name());
    }
  }

  void setUp(NodeRecord record) {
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
    call.scope().progress("staging");
    Staged staged = call.plugin().require(Mounter.class, "mount").stage(request);
    record.linkedDirectory = staged.directory().filter(directory -> !host.privileged());
    if (staged.device().isPresent()) {
      new DeviceGuard(call, records).accept(record, staged.device().get());
    } else {
      record.device = Optional.empty();
      // A share serves this node's later writers too, so one reader does not make it read-only.
      record.stagedReadOnly = request.readOnly();
      records.save(record);
    }
    if (record.linkedDirectory.isEmpty()) {
      mountStaged(record, staged, request.mountOptions());
      binding.rebind(record);
    }
    if (record.device.isPresent() && record.volume.sizeBytes() > 0) {
      // It may have grown since its caller last looked.
      records.noteSize(record, RawDevices.size(host.commands(), record.device.get()));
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
        new FileSystems(call, records).mount(record, staged.device().get(), options);
      }
    } else if (record.isRaw()) {
      throw ErrorKind.UNSUPPORTED.error("volume %s is not a block device", record.volume.name());
    } else if (staged.directory().isPresent()) {
      binding.bind(staged.directory().get(), record.stagingPath, options);
    } else if (host.recentMountAt(record.stagingPath)
        .or(() -> host.mounts().at(record.stagingPath))
        .isEmpty()) {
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
    Optional<String> mounted = MountTable.at(table, record.stagingPath).map(MountEntry::type);
    if (mounted.isPresent() && volume.fsType().isPresent() && !mounted.equals(volume.fsType())) {
      throw ErrorKind.ALREADY_EXISTS.error(
          "volume %s is already staged as %s, not %s",
          volume.name(), mounted.get(), volume.fsType().get());
    }
  }

  private static StorageException needsRoot(NodeRecord record) {
    return ErrorKind.DENIED.error("mounting volume %s needs root", record.volume.name());
  }
}
