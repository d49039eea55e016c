package io.davit.core.internal.node;

import io.davit.api.host.MountEntry;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * Finds a target after a folder above it was renamed. The mount moves with the folder, while the
 * record keeps the old path. A mount point cannot be renamed itself, so its last name is the same.
 */
final class MovedTargets {
  private final NodeRecords records;
  private final List<MountEntry> table;

  /** A target by the path on record. */
  record Recorded(NodeRecord record, Path target) {}

  MovedTargets(NodeRecords records, List<MountEntry> table) {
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
        .findFirst()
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
        .findFirst();
  }

  private boolean hasMovedTo(NodeRecord record, Path target, Path path) {
    return Objects.equals(target.getFileName(), path.getFileName())
        && !BindMounts.isBound(record, target, table)
        && shows(record, target, path)
        && !path.equals(record.stagedAt())
        && !path.startsWith(records.stagingRoot())
        && records.holding(path).isEmpty()
        // After a plain umount the mount point is still there, and a like mount is someone else's.
        && MountPoints.at(table, target).isEmpty()
        && !Files.exists(target, LinkOption.NOFOLLOW_LINKS);
  }

  private boolean shows(NodeRecord record, Path target, Path path) {
    return record.linkedDirectory.isPresent()
        ? BindMounts.isBound(record, path, table)
        : MountPoints.at(table, path).filter(entry -> record.isShownBy(entry, target)).isPresent();
  }
}
