package io.davit.core.internal.node;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.core.MountOptions;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.ReadOnly;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.MountTable;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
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
            .anyMatch(entry -> MountTable.isAt(entry, target) && record.isShownBy(entry));
  }

  /** Does work on a target, which no other volume's call may touch meanwhile. */
  void locked(Path target, Runnable work) {
    host.locks().run(lockOf(target), work);
  }

  static String lockOf(Path target) {
    return "the path " + target;
  }

  /** Fails if the target holds anything but this volume. */
  void refuseIfTaken(NodeRecord record, Path target) {
    Optional<MountEntry> held = host.recentMountAt(target);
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

  /** Binds a target, with the staged mount's flags and these. */
  void publish(NodeRecord record, Path target, MountOptions options, List<String> flags) {
    boolean readOnly =
        options.readOnly() || record.stagedReadOnly || ReadOnly.isReadOnly(record.volume);
    refuseIfTaken(record, target);
    // A target that holds a mount may have to lose it.
    List<MountEntry> table =
        host.recentMountAt(target).isEmpty() ? host.recentMounts() : host.mounts().table();
    if (isBound(record, target, table)) {
      if (record.bound.getOrDefault(target, readOnly) != readOnly) {
        throw ErrorKind.ALREADY_EXISTS.error(
            "volume %s is already mounted at %s, but %s",
            record.volume.name(), target, readOnly ? "writable" : "read-only");
      }
      if (isCurrent(record, target, readOnly, table)) {
        if (record.bound.put(target, readOnly) == null) {
          records.claim(target, record);
        }
        askFor(record, target, flags);
        records.save(record);
        enforceFlags(record, target);
        if (!readOnly) {
          // The root is changed last, so one that fits spares a repeated mount the walk.
          Ownership.apply(call, record, options.withFsGroupOnRootMismatch(true));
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
    record.linkedDirectory.ifPresent(directory -> checkLinkCanHave(flags, directory, table));
    if (!readOnly) {
      Ownership.apply(call, record, options);
    }
    if (record.linkedDirectory.isEmpty() && MountPoints.holdsFiles(target)) {
      call.scope().notice(target + " holds files, which are hidden until it is unmounted");
    }
    MountTable.at(table, record.stagedAt()).ifPresent(record::noteOrigin);
    records.claim(target, record);
    record.bound.put(target, readOnly);
    record.mountedAs.remove(target);
    askFor(record, target, flags);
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

  /**
   * Unmounts and removes a target of this volume, which a rename may have moved from its recorded
   * path.
   */
  void disconnect(NodeRecord record, Path recorded, Path target) {
    Predicate<MountEntry> ours = entry -> record.isShownBy(entry, recorded);
    if (record.linkedDirectory.isPresent()
        && MountPoints.linkTarget(target).equals(record.linkedDirectory)) {
      PrivateFiles.delete(target);
    }
    List<MountEntry> table = host.mounts().table();
    if (MountTable.at(table, target).stream().allMatch(ours)) {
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
    record.flags.remove(target);
    record.mountedAs.remove(target);
    record.awaitingRebind.remove(target);
    records.unclaim(target, record);
    records.saveIfRoom(record);
  }

  /** Binds the targets that still show an earlier staged mount to the present one. */
  void rebind(NodeRecord record) {
    if (record.bound.isEmpty()) {
      return;
    }
    List<MountEntry> table = host.mounts().table();
    MountTable.at(table, record.stagedAt()).ifPresent(record::noteOrigin);
    List<Path> stale =
        awaitRebind(record, target -> !isCurrent(record, target, record.isReadOnly(target), table));
    for (Path target : record.targets()) {
      if (!record.awaitingRebind.contains(target)
          && MountTable.at(table, target)
              .filter(record::isShownBy)
              .filter(entry -> !MountFlags.missing(entry, flagsOf(record, target, table)).isEmpty())
              .isPresent()) {
        enforceFlags(record, target);
      }
    }
    if (record.awaitingRebind.isEmpty()) {
      return;
    }
    // One at a time: a container that starts at a bare target writes to the node's own disk.
    for (Path target : record.awaitingRebind) {
      if (stale.contains(target)) {
        unmount(target, record.device.isEmpty());
      }
      if (host.mounts().at(target).isEmpty()) {
        connect(record, target, record.isReadOnly(target));
      }
    }
    record.awaitingRebind.clear();
    records.save(record);
  }

  /** Unmounts the volume's binds, noting them first so that {@link #rebind} restores them. */
  void unbindForRepair(NodeRecord record) {
    awaitRebind(record, target -> true).forEach(target -> unmount(target, record.device.isEmpty()));
  }

  /** Notes some of the volume's binds as awaiting a new mount, and returns them. */
  private List<Path> awaitRebind(NodeRecord record, Predicate<Path> stale) {
    List<MountEntry> table = host.mounts().table();
    List<Path> targets =
        record.targets().stream()
            .filter(target -> MountTable.at(table, target).filter(record::isShownBy).isPresent())
            .filter(stale)
            .toList();
    record.awaitingRebind.addAll(targets);
    if (!record.awaitingRebind.isEmpty()) {
      records.save(record);
    }
    return targets;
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
      if (e.kind() == ErrorKind.IN_USE && Probe.stopAt(path)) {
        unmount(path, detachIfDead);
        return;
      }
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
            disconnect(
                known.get(),
                target,
                new MovedTargets(host, records, host.mounts().table()).locate(known.get(), target));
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
    List<MountEntry> table = host.recentMounts();
    List<String> flags = flagsOf(record, target, table);
    boolean inherited =
        !readOnly
            && MountTable.at(table, source).stream()
                .allMatch(staged -> MountFlags.missing(staged, flags).isEmpty());
    bind(source, target, inherited ? List.of() : flags);
    try {
      enforceFlags(record, target);
    } catch (StorageException e) {
      host.mounts().unmount(target);
      throw e;
    }
  }

  /**
   * Gives a bound target any flag that it lacks. A bind is made first and gets its flags second, so
   * a crash can come between. Programs that use the target are not disturbed.
   */
  private void enforceFlags(NodeRecord record, Path target) {
    List<MountEntry> table = host.recentMounts();
    List<String> flags = flagsOf(record, target, table);
    if (MountTable.at(table, target).stream()
        .allMatch(entry -> MountFlags.missing(entry, flags).isEmpty())) {
      return;
    }
    host.commands()
        .check("mount", "-o", "remount,bind," + String.join(",", flags), target.toString());
    List<String> missing =
        host.mounts().at(target).map(entry -> MountFlags.missing(entry, flags)).orElse(flags);
    if (!missing.isEmpty() && !MountFlags.holdOnHost(host.commands(), target, flags)) {
      throw ErrorKind.FAILED.error(
          "%s could not be made %s",
          target, String.join(",", missing).replaceFirst("^ro\\b", "read-only"));
    }
  }

  /** Returns the mount flags that a target must have. Only {@code ro} applies to a raw device. */
  private static List<String> flagsOf(NodeRecord record, Path target, List<MountEntry> table) {
    List<String> flags = new ArrayList<>(record.isReadOnly(target) ? List.of("ro") : List.of());
    if (!record.isRaw()) {
      flags.addAll(
          MountFlags.union(
              MountTable.at(table, record.stagedAt()).map(MountEntry::options).orElse(List.of()),
              record.flags.getOrDefault(target, MountFlags.of(record.volume))));
    }
    return flags;
  }

  private static void askFor(NodeRecord record, Path target, List<String> flags) {
    record.flags.compute(target, (path, old) -> flags.isEmpty() ? null : flags);
  }

  /** A link has the flags of the file system that its directory is on, and no others. */
  private void checkLinkCanHave(List<String> flags, Path directory, List<MountEntry> table) {
    List<String> missing =
        table.stream()
            .filter(entry -> directory.startsWith(entry.target()))
            .reduce((under, over) -> over.target().startsWith(under.target()) ? over : under)
            .map(entry -> MountFlags.missing(entry, flags))
            .orElse(flags);
    if (missing.stream().anyMatch(MountFlags.RESTRICTIONS::contains)) {
      throw ErrorKind.DENIED.error(
          "a mount with %s needs root: a link cannot enforce that", String.join(",", missing));
    }
    if (!missing.isEmpty()) {
      call.scope()
          .notice(
              "without root the target is a link, so "
                  + String.join(",", missing)
                  + " is not applied");
    }
  }

  /** Returns whether a target shows the present staged mount, and not an earlier one. */
  private boolean isCurrent(
      NodeRecord record, Path target, boolean readOnly, List<MountEntry> table) {
    if (record.linkedDirectory.isPresent()) {
      return true;
    }
    Optional<MountEntry> bound = MountTable.at(table, target);
    if (record.isRaw() && readOnly) {
      return bound.isPresent()
          && record.device.isPresent()
          && RawDevices.showsViewOf(host.commands(), bound.get(), record.device.get());
    }
    Optional<MountEntry> staged = MountTable.at(table, record.stagedAt());
    return bound.isPresent()
        && staged.isPresent()
        && MountPoints.isViewOf(bound.get(), staged.get());
  }
}
