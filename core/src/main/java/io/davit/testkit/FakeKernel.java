package io.davit.testkit;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.host.MountTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The mount table and block devices of a {@link FakeNode}. */
final class FakeKernel {
  private static final List<String> ACCESS_TIME =
      List.of("noatime", "nodiratime", "relatime", "strictatime");
  private static final List<String> RESTRICTIONS =
      List.of("ro", "nosuid", "nodev", "noexec", "nosymfollow");
  private static final String DEV = "0:5";
  private static final String ROOT_DISK = "254:0";

  final Map<Path, FakeDisk> disks = new ConcurrentHashMap<>();

  /** Each loop device, and the file behind it. */
  final Map<Path, Path> loops = new ConcurrentHashMap<>();

  /** The loop devices that will be detached once nothing is mounted from them. */
  final Set<Path> autoclear = ConcurrentHashMap.newKeySet();

  /** The devices that have been set read-only. */
  final Set<Path> writeProtected = ConcurrentHashMap.newKeySet();

  private final Map<Path, MountEntry> mounts = new LinkedHashMap<>();
  private final Set<String> broken = new HashSet<>();
  private int nextMinor = 100;

  synchronized List<MountEntry> table() {
    return List.copyOf(mounts.values());
  }

  synchronized void mount(MountCall call) {
    if (mounts.containsKey(call.target())) {
      throw ErrorKind.ALREADY_EXISTS.error("something is already mounted at %s", call.target());
    }
    if (!Files.exists(call.target())) {
      throw FakeNode.mountFailure(call, "mount point does not exist");
    }
    List<String> options =
        call.hasOption("bind")
            ? flagsOfBind(
                Optional.ofNullable(mounts.get(Path.of(call.source())))
                    .map(MountEntry::options)
                    .orElse(List.of("rw")),
                call.options())
            : asListed(call.options());
    mounts.put(
        call.target(), call.hasOption("bind") ? bind(call, options) : fileSystem(call, options));
  }

  synchronized void unmount(Path target) {
    mounts.remove(target);
    List.copyOf(autoclear).forEach(this::detach);
  }

  /** Detaches a loop device, or only notes the wish if a file system is mounted from it. */
  synchronized void detach(Path loop) {
    if (mounts.values().stream().anyMatch(entry -> entry.source().equals(loop.toString()))) {
      autoclear.add(loop);
    } else {
      autoclear.remove(loop);
      loops.remove(loop);
      disks.remove(loop);
    }
  }

  /** Remounts as mount(8) does, which adds the new options to those in the table. */
  synchronized void remount(Path target, List<String> options) {
    MountEntry old = requireNonNull(mounts.get(target));
    List<String> merged = new ArrayList<>(old.options());
    if (options.contains("rw")) {
      merged.remove("ro");
    }
    options.stream().filter(option -> !option.equals("remount")).forEach(merged::add);
    mounts.put(
        target,
        new MountTable.Line(
            target, old.source(), old.type(), old.deviceNumber(), old.root(), asListed(merged)));
  }

  synchronized void breakMount(Path target) {
    broken.add(requireNonNull(mounts.get(target), "nothing is mounted there").deviceNumber());
  }

  synchronized boolean isBroken(Path path) {
    return mounts.containsKey(path) && broken.contains(mounts.get(path).deviceNumber());
  }

  synchronized void reboot() {
    mounts.clear();
    disks.clear();
    loops.clear();
    autoclear.clear();
    writeProtected.clear();
  }

  /** Returns the disk that a path is, or is bound to, or is the mounted file system of. */
  synchronized Optional<FakeDisk> diskAt(Path path) {
    MountEntry entry = mounts.get(path);
    if (entry == null) {
      return Optional.ofNullable(disks.get(path));
    }
    return Optional.ofNullable(
        disks.get(
            entry.deviceNumber().equals(DEV)
                ? Path.of("/dev", entry.root())
                : Path.of(entry.source())));
  }

  /** A bind inherits its flags. Given any, it keeps none but the rule for access times. */
  private static List<String> flagsOfBind(List<String> inherited, List<String> given) {
    boolean setsTimes = given.stream().anyMatch(ACCESS_TIME::contains);
    List<String> options = new ArrayList<>(inherited);
    if (setsTimes || given.stream().anyMatch(RESTRICTIONS::contains)) {
      options.removeAll(RESTRICTIONS);
    }
    if (setsTimes) {
      options.removeAll(ACCESS_TIME);
    }
    options.addAll(given);
    return asListed(options);
  }

  /** Returns options as the table shows them: a later one undoes its opposite. */
  private static List<String> asListed(List<String> options) {
    Set<String> listed = new LinkedHashSet<>(List.of(options.contains("ro") ? "ro" : "rw"));
    for (String option : options) {
      listed.remove("no" + option);
      if (!Set.of("rw", "bind").contains(option)) {
        listed.add(option);
      }
    }
    if (listed.remove("strictatime")) {
      listed.removeAll(List.of("noatime", "relatime"));
    }
    return List.copyOf(listed);
  }

  private MountEntry bind(MountCall call, List<String> options) {
    Path source = Path.of(call.source());
    MountEntry origin = mounts.get(source);
    if (origin != null) {
      return new MountTable.Line(
          call.target(),
          origin.source(),
          origin.type(),
          origin.deviceNumber(),
          origin.root(),
          options);
    }
    if (disks.containsKey(source)) {
      return new MountTable.Line(
          call.target(),
          "udev",
          "devtmpfs",
          DEV,
          call.source().substring("/dev".length()),
          options);
    }
    if (!Files.isDirectory(source)) {
      throw FakeNode.mountFailure(call, "special device " + source + " does not exist");
    }
    return new MountTable.Line(
        call.target(), "/dev/root", "ext4", ROOT_DISK, call.source(), options);
  }

  private MountEntry fileSystem(MountCall call, List<String> options) {
    if (call.source().startsWith("/dev/")) {
      FakeDisk disk = disks.get(Path.of(call.source()));
      if (disk == null || !disk.signature().equals("TYPE=" + call.type())) {
        throw FakeNode.mountFailure(
            call, "wrong fs type, bad option, bad superblock on " + call.source());
      }
    }
    return new MountTable.Line(
        call.target(), call.source(), call.type(), "0:" + nextMinor++, "/", options);
  }
}
