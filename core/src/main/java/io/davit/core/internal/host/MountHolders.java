package io.davit.core.internal.host;

import io.davit.api.host.MountEntry;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Asks procfs which processes serve or hold a mount. It never touches the mount itself. */
public final class MountHolders {
  private MountHolders() {}

  /** Returns the arguments of all running FUSE clients, among which are their mount points. */
  public static Set<String> fuseClientArguments(List<MountEntry> table) {
    // The descriptors come first: reading the arguments of a process that hangs may hang too.
    return KernelFiles.processes(KernelFiles.root(table, "proc")).stream()
        .filter(
            process ->
                KernelFiles.list(process.resolve("fd")).stream()
                    .anyMatch(file -> KernelFiles.link(file).equals("/dev/fuse")))
        .flatMap(process -> KernelFiles.text(process.resolve("cmdline")).stream())
        .flatMap(line -> Arrays.stream(line.split("\0")))
        .collect(Collectors.toSet());
  }

  /**
   * Describes a mount of a file system, in any namespace, that is at none of these paths. A
   * container has such a mount. One of the paths under another prefix is only its echo.
   */
  public static Optional<String> beside(
      Collection<Path> known, String deviceNumber, List<MountEntry> table) {
    List<Path> tails = known.stream().map(path -> path.subpath(0, path.getNameCount())).toList();
    Set<String> seen = new HashSet<>();
    for (Path process : KernelFiles.processes(KernelFiles.root(table, "proc"))) {
      if (seen.add(KernelFiles.link(process.resolve("ns/mnt")))) {
        Optional<Path> other =
            KernelFiles.text(process.resolve("mountinfo")).stream()
                .flatMap(text -> MountTable.parse(text).stream())
                .filter(entry -> entry.deviceNumber().equals(deviceNumber))
                .map(MountEntry::target)
                .filter(target -> tails.stream().noneMatch(target::endsWith))
                .findFirst();
        if (other.isPresent()) {
          return Optional.of(
              "process %s has it mounted at %s".formatted(PrivateFiles.name(process), other.get()));
        }
      }
    }
    return Optional.empty();
  }
}
