package io.davit.core.internal.node;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.host.MountTable;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Refuses mount points that would hide Davit's own files, or another volume's target. */
final class ProtectedPaths {
  private static final List<Path> KERNEL =
      List.of(Path.of("/dev"), Path.of("/proc"), Path.of("/sys"));

  /** What Davit keeps in its home. A user's own folder beside these hides nothing. */
  private static final Pattern OWN_ENTRY =
      Pattern.compile(
          "catalog.*|csi-attachments|expected|formatted|installation|intents|loaded|locks|names|node"
              + "|objects|plugins|remembered-mounts|staging|targets");

  private final PluginInvoker invoker;
  private final NodeRecords records;

  ProtectedPaths(PluginInvoker invoker, NodeRecords records) {
    this.invoker = invoker;
    this.records = records;
  }

  /** Returns a path as the mount table will spell it, if something may be mounted there. */
  Path checked(Path wanted) {
    Path path = MountPoints.canonical(wanted);
    List<MountEntry> table = invoker.host().recentMounts();
    if (KERNEL.contains(path)) {
      throw ErrorKind.INVALID.error("a mount at %s would hide the kernel's files", path);
    }
    // A repeated mount hides nothing new.
    boolean free = MountTable.at(table, path).isEmpty();
    refuseHome(path);

    for (Path folder : free ? pluginFolders() : List.<Path>of()) {
      if (folder.startsWith(path)) {
        throw ErrorKind.INVALID.error("a mount at %s would hide the plugins in %s", path, folder);
      }
    }
    for (MountEntry entry : free ? table : List.<MountEntry>of()) {
      if (entry.target().startsWith(path)) {
        Optional<NodeRecord> holder = records.holding(entry.target());
        if (holder.isPresent()) {
          throw ErrorKind.INVALID.error(
              "a mount at %s would hide volume %s at %s",
              path, holder.get().volume.name(), entry.target());
        }
      }
    }
    return path;
  }

  private void refuseHome(Path path) {
    Path home = invoker.host().home();
    if (home.startsWith(path)) {
      throw ErrorKind.INVALID.error("a mount at %s would hide Davit's home", path);
    }
    // By file rather than by name, since a bind mount can show the home at a second path.
    for (Path entry = path; entry.getParent() != null; entry = entry.getParent()) {
      if (OWN_ENTRY.matcher(PrivateFiles.name(entry)).matches()
          && isSame(entry.getParent(), home)) {
        throw ErrorKind.INVALID.error(
            "a mount at %s would hide part of Davit's home: choose a path outside %s", path, home);
      }
    }
  }

  private List<Path> pluginFolders() {
    return invoker.plugins().folders().stream()
        .map(folder -> requireNonNull(MountPoints.canonical(folder.resolve("any.jar")).getParent()))
        .toList();
  }

  private static boolean isSame(Path one, Path other) {
    try {
      return Files.isSameFile(one, other);
    } catch (IOException absent) {
      return false;
    }
  }
}
