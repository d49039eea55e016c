package io.davit.core.internal.node;

import io.davit.api.Volume;
import io.davit.api.host.MountEntry;
import io.davit.core.Usage;
import io.davit.core.internal.host.MountTable;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.usage.DirectorySizes;
import io.davit.core.internal.usage.TreeSize;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What a mounted volume itself holds. Its file system's figures do not say: they count other
 * volumes on a shared disk, and the file system's own reserves on any.
 */
public final class MountedUsage {
  private record Measured(
      long totalBytes,
      long usedBytes,
      long availableBytes,
      long totalInodes,
      long usedInodes,
      long availableInodes,
      boolean isMeasured)
      implements Usage {
    @Override
    public Optional<String> problem() {
      return Optional.empty();
    }
  }

  /** Two volumes may share a handle, and one with an in-tree source has none until it is read. */
  public record Roots(Map<String, Path> byName, Map<List<String>, Path> byHandle) {
    public Optional<Path> of(String name, String driver, String handle) {
      return Optional.ofNullable(
          handle.isEmpty() ? byName.get(name) : byHandle.get(List.of(driver, handle)));
    }
  }

  private MountedUsage() {}

  /** Returns where a volume's files are to be measured, if it is mounted on this node. */
  public static Optional<Path> rootOf(
      Path home, String pluginId, String handle, List<MountEntry> table) {
    return new NodeRecords(home).find(pluginId, handle).flatMap(record -> root(record, table));
  }

  /** Returns the same for every mounted volume. */
  public static Roots roots(Path home, List<MountEntry> table) {
    Roots roots = new Roots(new HashMap<>(), new HashMap<>());
    for (NodeRecord record : new NodeRecords(home).all()) {
      Volume volume = record.volume;
      root(record, table)
          .ifPresent(
              root -> {
                roots.byName().put(volume.name(), root);
                roots.byHandle().put(List.of(volume.driver(), volume.handle()), root);
              });
    }
    return roots;
  }

  /** Adds the volume's own figures to those of a mount that works. */
  static Usage of(NodeRecord record, Probe.Reading mount, Path home, List<MountEntry> table) {
    Optional<TreeSize> size =
        (record.isRaw() ? record.device.flatMap(MountedUsage::imageOf) : root(record, table))
            .flatMap(root -> new DirectorySizes(home, table).of(root, DirectorySizes.PATIENCE));
    // A file system on the volume's own device at least counts nobody else's files.
    TreeSize used =
        size.orElse(
            record.device.isPresent()
                ? new TreeSize(mount.usedBytes(), mount.usedInodes())
                : new TreeSize(0, 0));
    return new Measured(
        mount.totalBytes(),
        used.bytes(),
        mount.availableBytes(),
        mount.totalInodes(),
        record.isRaw() ? 0 : used.inodes(),
        mount.availableInodes(),
        size.isPresent());
  }

  private static Optional<Path> root(NodeRecord record, List<MountEntry> table) {
    if (record.linkedDirectory.isPresent()) {
      return record.linkedDirectory.flatMap(DirectorySizes::real);
    }
    return MountTable.at(table, record.stagingPath)
        .filter(mount -> !record.isRaw() && !MountTable.isRemoved(mount))
        .map(MountEntry::target);
  }

  /** Returns the file behind a loop device. */
  private static Optional<Path> imageOf(Path device) {
    return PrivateFiles.readText(
            Path.of("/sys/block", PrivateFiles.name(device), "loop", "backing_file"))
        .map(Path::of)
        .flatMap(DirectorySizes::real);
  }
}
