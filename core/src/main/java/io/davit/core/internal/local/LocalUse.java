package io.davit.core.internal.local;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import io.davit.api.host.HostFiles;
import io.davit.api.host.LoopDevices;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import jakarta.inject.Inject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Asks the kernel what uses a volume, whoever has set that up. */
record LocalUse(Commands commands, Mounts mounts, HostFiles files, LoopDevices loops) {
  @Inject
  LocalUse {}

  void requireUnused(LocalVolume volume) {
    List<MountEntry> found = mountsOf(volume, mounts.table());
    if (!found.isEmpty()) {
      throw ErrorKind.IN_USE.error(
          "the volume is in use by the mount at %s: unmount it first", found.get(0).target());
    }
    List<Path> devices = loops.devicesOn(volume.image());
    if (!devices.isEmpty()) {
      throw ErrorKind.IN_USE.error("the volume is in use through %s", devices.get(0));
    }
  }

  /**
   * Also refuses a mount inside the volume, which hides the files beneath it.
   *
   * @param staging the mount for which the runtime answers
   */
  void requireNoWriter(LocalVolume volume, LocalFacts facts, Optional<Path> staging) {
    List<MountEntry> table = mounts.table();
    Path real = real(volume);
    for (MountEntry entry : mountsOf(volume, table)) {
      if (entry.target().startsWith(real) || entry.target().startsWith(volume.folder())) {
        throw ErrorKind.IN_USE.error(
            "%s cannot be copied while something is mounted inside it, at %s",
            facts.name(), entry.target());
      }
      if (!entry.readOnly() && !staging.equals(Optional.of(entry.target()))) {
        throw writer(facts, "mounted at " + entry.target());
      }
    }
    for (Path device : loops.devicesOn(volume.image())) {
      if (!isOnlyRead(device, table)) {
        throw writer(facts, "in use through " + device);
      }
    }
  }

  private static StorageException writer(LocalFacts facts, String how) {
    return ErrorKind.IN_USE.error(
        "volume %s can be copied only while nothing can write to it, and it is %s",
        facts.name(), how);
  }

  private boolean isOnlyRead(Path device, List<MountEntry> table) {
    List<MountEntry> mounted =
        table.stream().filter(entry -> entry.source().equals(device.toString())).toList();
    if (!mounted.isEmpty()) {
      return mounted.stream().allMatch(MountEntry::readOnly);
    }
    Command flag = Command.of("blockdev", "--getro", device.toString());
    return commands.has("blockdev") && commands.run(flag).stdout().strip().equals("1");
  }

  /** Returns the mounts that lie inside the volume, or are binds of a part of it. */
  private List<MountEntry> mountsOf(LocalVolume volume, List<MountEntry> table) {
    Path real = real(volume);
    Optional<MountEntry> disk = mountUnder(real, table);
    return table.stream()
        .filter(
            entry ->
                volume.isTouchedBy(entry)
                    || entry.target().startsWith(real)
                    || disk.filter(under -> isBind(entry, under, real)).isPresent())
        .toList();
  }

  /** Returns the mount on which a path without links lies. */
  static Optional<MountEntry> mountUnder(Path real, List<MountEntry> table) {
    // Of the mounts on one path, the last is the one in sight.
    return table.stream()
        .filter(entry -> real.startsWith(entry.target()))
        .reduce((one, other) -> other.target().startsWith(one.target()) ? other : one);
  }

  private static boolean isBind(MountEntry entry, MountEntry disk, Path folder) {
    String root = disk.root().replaceFirst("/$", "") + "/" + disk.target().relativize(folder) + "/";
    return entry.deviceNumber().equals(disk.deviceNumber())
        && (entry.root() + "/").startsWith(root);
  }

  /** The table spells paths without links, and the folder of all volumes may be one. */
  private Path real(LocalVolume volume) {
    try {
      return Files.isDirectory(volume.folder(), LinkOption.NOFOLLOW_LINKS)
          ? volume.folder().toRealPath()
          : volume.folder();
    } catch (IOException e) {
      throw files.failure("read", volume.folder(), e);
    }
  }
}
