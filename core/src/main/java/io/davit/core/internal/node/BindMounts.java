package io.davit.core.internal.node;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.FsGroupPolicy;
import io.davit.api.StorageException;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.core.MountOptions;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.ReadOnly;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Binds a staged volume to its targets. */
final class BindMounts {
  private final PluginCall call;
  private final HostServices host;
  private final NodeRecords records;

  BindMounts(PluginCall call, NodeRecords records) {
    this.call = call;
    this.records = records;
    host = call.host();
  }

  static boolean isBound(NodeRecord record, Path target, List<MountEntry> table) {
    return record.linkedDirectory.isPresent()
        ? MountPoints.linkTarget(target).equals(record.linkedDirectory)
        : table.stream()
            .anyMatch(entry -> entry.target().equals(target) && record.isShownBy(entry));
  }

  /** Does work on a target, which no other volume's call may touch meanwhile. */
  void locked(Path target, Runnable work) {
    host.locks().run("the path " + target, work);
  }

  /** Fails if the target holds anything but this volume. */
  void refuseIfTaken(NodeRecord record, Path target) {
    Optional<MountEntry> held = host.mounts().at(target);
    boolean taken = held.isPresent() || Files.isSymbolicLink(target);
    if (taken && !(record.bound.containsKey(target) && held.stream().allMatch(record::isShownBy))) {
      Optional<NodeRecord> holder =
          records.holding(target).filter(other -> held.stream().allMatch(other::isShownBy));
      if (holder.isPresent() || held.isPresent()) {
        throw ErrorKind.ALREADY_EXISTS.error(
            "%s already holds %s: unmount it first",
            target,
            holder
                .map(other -> "volume " + other.volume.name())
                .orElseGet(() -> held.orElseThrow().source()));
      }
    }
  }

  void publish(NodeRecord record, Path target, MountOptions options) {
    boolean readOnly =
        options.readOnly() || record.stagedReadOnly || ReadOnly.isReadOnly(record.volume);
    refuseIfTaken(record, target);
    List<MountEntry> table = host.mounts().table();
    if (isBound(record, target, table)) {
      if (record.bound.getOrDefault(target, readOnly) != readOnly) {
        throw ErrorKind.ALREADY_EXISTS.error(
            "volume %s is already mounted at %s, but %s",
            record.volume.name(), target, readOnly ? "writable" : "read-only");
      }
      if (isCurrent(record, target, readOnly, table)) {
        if (record.bound.put(target, readOnly) == null) {
          records.claim(target, record);
          records.save(record);
        }
        return;
      }
      unmount(target, record.device.isEmpty());
    }
    if (record.volume.accessModes().equals(Set.of(AccessMode.READ_WRITE_ONCE_POD))) {
      for (Path other : record.targets()) {
        if (!other.equals(target) && isBound(record, other, table)) {
          throw ErrorKind.IN_USE.error(
              "volume %s is ReadWriteOncePod and already mounted at %s",
              record.volume.name(), other);
        }
      }
    }
    if (readOnly && record.linkedDirectory.isPresent()) {
      throw ErrorKind.DENIED.error("a read-only mount needs root: a link cannot refuse writes");
    }
    if (!readOnly
        && !record.isRaw()
        && call.plugin().info().fsGroupPolicy() == FsGroupPolicy.OWNERSHIP) {
      options
          .fsGroup()
          .ifPresent(
              group ->
                  Ownership.change(
                      record.linkedDirectory.orElse(record.stagingPath),
                      group,
                      options.fsGroupOnRootMismatch()));
    }
    MountPoints.at(table, record.stagedAt()).ifPresent(record::noteOrigin);
    records.claim(target, record);
    record.bound.put(target, readOnly);
    records.save(record);
    try {
      connect(record, target, readOnly);
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.OUTCOME_UNKNOWN && host.mounts().at(target).isEmpty()) {
        if (e.kind() != ErrorKind.ALREADY_EXISTS) {
          MountPoints.remove(target);
        }
        forget(record, target);
      }
      throw e;
    }
  }

  /** Unmounts and removes a target of this volume. */
  void disconnect(NodeRecord record, Path target) {
    if (record.linkedDirectory.isPresent()
        && MountPoints.linkTarget(target).equals(record.linkedDirectory)) {
      PrivateFiles.delete(target);
    }
    List<MountEntry> table = host.mounts().table();
    if (MountPoints.at(table, target).stream().allMatch(record::isShownBy)) {
      unmount(target, record.device.isEmpty());
      MountPoints.remove(target);
    } else if (isBound(record, target, table)) {
      throw ErrorKind.IN_USE.error("another mount covers %s: unmount that first", target);
    }
  }

  /** Unmounts and removes a target whose record has been lost. */
  private void disconnectUnrecorded(Path target) {
    unmount(target, true);
    if (MountPoints.linkTarget(target)
        .filter(directory -> directory.startsWith(host.home()))
        .isPresent()) {
      PrivateFiles.delete(target);
    }
    MountPoints.remove(target);
    records.unclaim(target);
  }

  void forget(NodeRecord record, Path target) {
    record.bound.remove(target);
    record.awaitingRebind.remove(target);
    records.unclaim(target, record);
    try {
      records.save(record);
    } catch (StorageException e) {
      // A full disk must not keep a volume mounted, and a record may claim too much.
      if (e.kind() != ErrorKind.NO_ROOM) {
        throw e;
      }
    }
  }

  /** Binds the targets that still show an earlier staged mount to the present one. */
  void rebind(NodeRecord record) {
    if (record.bound.isEmpty()) {
      return;
    }
    List<MountEntry> table = host.mounts().table();
    MountPoints.at(table, record.stagedAt()).ifPresent(record::noteOrigin);
    unbindForRepair(record, target -> !isCurrent(record, target, record.isReadOnly(target), table));
    if (record.awaitingRebind.isEmpty()) {
      return;
    }
    for (Path target : record.awaitingRebind) {
      if (host.mounts().at(target).isEmpty()) {
        connect(record, target, record.isReadOnly(target));
      }
    }
    record.awaitingRebind.clear();
    records.save(record);
  }

  /**
   * Unmounts some of the volume's binds, noting them first so that {@link #rebind} restores them.
   */
  void unbindForRepair(NodeRecord record, Predicate<Path> stale) {
    List<MountEntry> table = host.mounts().table();
    List<Path> targets =
        record.targets().stream()
            .filter(target -> MountPoints.at(table, target).filter(record::isShownBy).isPresent())
            .filter(stale)
            .toList();
    record.awaitingRebind.addAll(targets);
    if (!record.awaitingRebind.isEmpty()) {
      records.save(record);
    }
    targets.forEach(target -> unmount(target, record.device.isEmpty()));
  }

  void bind(Path source, Path target, List<String> options) {
    host.mounts()
        .mount(
            MountCall.of("none", source.toString(), target)
                .withOptions("bind")
                .withOptions(options));
  }

  /** Unmounts. A dead network mount goes even if programs hold it, since they cannot use it. */
  void unmount(Path path, boolean detachIfDead) {
    try {
      host.mounts().unmount(path);
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.IN_USE
          || !detachIfDead
          || !Probe.read(host.commands(), path, false).dead()) {
        throw e;
      }
      host.commands().check("umount", "--lazy", "--no-canonicalize", path.toString());
      host.mounts().unmount(path);
    }
  }

  /** Undoes a target of one volume, and leaves that of another alone. */
  void unpublish(Optional<NodeRecord> known, Path target) {
    locked(
        target,
        () -> {
          if (known.isPresent() && known.get().bound.containsKey(target)) {
            disconnect(known.get(), target);
            forget(known.get(), target);
          } else if (records.holding(target).isEmpty()) {
            disconnectUnrecorded(target);
          }
        });
  }

  private void connect(NodeRecord record, Path target, boolean readOnly) {
    if (record.linkedDirectory.isPresent()) {
      MountPoints.link(target, record.linkedDirectory.get());
      return;
    }
    MountPoints.create(target, record.isRaw());
    Path source =
        record.isRaw() && readOnly
            ? RawDevices.readOnlyView(host.commands(), record.device.orElseThrow())
            : record.stagedAt();
    bind(source, target, readOnly ? List.of("ro") : List.of());
    if (readOnly && host.mounts().at(target).filter(MountEntry::readOnly).isEmpty()) {
      host.mounts().unmount(target);
      throw ErrorKind.FAILED.error("%s could not be made read-only", target);
    }
  }

  /** A bind is made and then turned read-only, so a crash can leave it writable. */
  private static boolean isCurrent(
      NodeRecord record, Path target, boolean readOnly, List<MountEntry> table) {
    if (record.linkedDirectory.isPresent()) {
      return true;
    }
    Optional<MountEntry> staged = MountPoints.at(table, record.stagedAt());
    return MountPoints.at(table, target)
        .filter(entry -> !readOnly || entry.readOnly())
        .filter(
            entry ->
                (record.isRaw() && readOnly)
                    || staged.filter(origin -> MountPoints.isViewOf(entry, origin)).isPresent())
        .isPresent();
  }
}
