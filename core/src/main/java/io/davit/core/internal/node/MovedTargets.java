package io.davit.core.internal.node;

import io.davit.api.host.Commands;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.MountTable;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Finds a target after a folder above it was renamed. The mount moves with the folder, while the
 * record keeps the old path. A mount point cannot be renamed itself, so its last name is the same.
 */
final class MovedTargets {
  /**
   * Mount propagation can show one mount under a second path prefix. Two paths whose last
   * components agree, at least this many, are taken for the same mount.
   */
  static final int ECHO_NAMES = 3;

  private final Commands commands;
  private final NodeRecords records;
  private final List<MountEntry> table;

  /** A target by the path on record. */
  record Recorded(NodeRecord record, Path target) {}

  MovedTargets(HostServices host, NodeRecords records, List<MountEntry> table) {
    commands = host.commands();
    this.records = records;
    this.table = table;
  }

  /** Returns where a recorded target is now. */
  Path locate(NodeRecord record, Path target) {
    if (BindMounts.isBound(record, target, table)) {
      return target;
    }
    return table.stream()
        .map(MountEntry::target)
        .filter(path -> hasMovedTo(record, target, path))
        .filter(
            path ->
                record.targets().stream()
                    .noneMatch(
                        other ->
                            likeness(other, path) > likeness(target, path)
                                && hasMovedTo(record, other, path)))
        .max(Comparator.comparingInt(path -> likeness(target, path)))
        .orElse(target);
  }

  /** Returns the recorded target that has come to be at a path. */
  Optional<Recorded> origin(Path path) {
    return records.all().stream()
        .flatMap(
            record ->
                record.targets().stream()
                    .filter(target -> hasMovedTo(record, target, path))
                    .map(target -> new Recorded(record, target)))
        .max(Comparator.comparingInt(recorded -> likeness(recorded.target(), path)));
  }

  /** Counts the last names that two paths share. A rename changes none below the renamed folder. */
  private static int likeness(Path one, Path other) {
    int shared = 0;
    while (shared < Math.min(one.getNameCount(), other.getNameCount())
        && one.getName(one.getNameCount() - 1 - shared)
            .equals(other.getName(other.getNameCount() - 1 - shared))) {
      shared++;
    }
    return shared;
  }

  private boolean isEchoOfAnotherTarget(NodeRecord record, Path path) {
    return record.targets().stream()
        .anyMatch(
            other ->
                likeness(other, path) >= ECHO_NAMES && BindMounts.isBound(record, other, table));
  }

  private boolean hasMovedTo(NodeRecord record, Path target, Path path) {
    return Objects.equals(target.getFileName(), path.getFileName())
        && !BindMounts.isBound(record, target, table)
        && shows(record, target, path)
        && !path.equals(record.stagedAt())
        && !path.startsWith(records.stagingRoot())
        && records.holding(path).isEmpty()
        && !isEchoOfAnotherTarget(record, path)
        // A rename leaves nothing at the old path. If the path still exists, the target was just
        // unmounted, and a similar mount elsewhere is someone else's.
        && MountTable.at(table, target).isEmpty()
        && !Files.exists(target, LinkOption.NOFOLLOW_LINKS);
  }

  private boolean shows(NodeRecord record, Path target, Path path) {
    return record.linkedDirectory.isPresent()
        ? BindMounts.isBound(record, path, table)
        : MountTable.at(table, path)
            .filter(entry -> record.isShownBy(entry, target))
            .filter(
                entry -> !(record.isRaw() && record.isReadOnly(target)) || isOwnView(record, entry))
            .isPresent();
  }

  /** A reader's target shows a loop device of its own, which the record does not name. */
  private boolean isOwnView(NodeRecord record, MountEntry entry) {
    return record.device.isPresent()
        && RawDevices.showsViewOf(commands, entry, record.device.get());
  }
}
