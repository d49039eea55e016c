package io.davit.testkit;

import static java.util.Objects.requireNonNull;

import io.davit.api.ErrorKind;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.host.MountTable;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The mount table and block devices of a {@link FakeNode}. */
final class FakeKernel {
  private static final String DEV = "0:5";
  private static final String ROOT_DISK = "254:0";

  final Map<Path, FakeDisk> disks = new ConcurrentHashMap<>();

  /** Each loop device, and the file behind it. */
  final Map<Path, Path> loops = new ConcurrentHashMap<>();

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
        Stream.concat(Stream.of(call.hasOption("ro") ? "ro" : "rw"), call.options().stream())
            .toList();
    mounts.put(
        call.target(), call.hasOption("bind") ? bind(call, options) : fileSystem(call, options));
  }

  synchronized void unmount(Path target) {
    mounts.remove(target);
  }

  synchronized void remountWritable(Path target) {
    MountEntry old = requireNonNull(mounts.get(target));
    mounts.put(
        target,
        new MountTable.Line(
            target, old.source(), old.type(), old.deviceNumber(), old.root(), List.of("rw")));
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
