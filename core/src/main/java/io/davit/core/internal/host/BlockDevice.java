package io.davit.core.internal.host;

import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.Commands;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the kernel says about a block device: which disk it is now, and who holds it.
 *
 * <p>A device's name and number go to another disk once it is released. A loop device accepts a
 * detach while it is held, and carries it out whenever the holder lets go. So a device is released
 * only when nothing holds it, and a recorded name is trusted only if its identity is unchanged.
 */
public final class BlockDevice {
  private static final int TYPE_BITS = 0170000;
  private static final int BLOCK_TYPE = 0060000;
  private static final Duration NAMING_LIMIT = Duration.ofSeconds(5);
  private static final int FILES_PER_COMMAND = 2000;

  private final Commands commands;
  private final Path path;
  private final List<MountEntry> table;
  private final Optional<Path> proc;
  private final Optional<Path> sys;

  /** The sysfs folders of the disk and its partitions, by {@code MAJOR:MINOR}; the disk first. */
  private final Map<String, Path> parts = new LinkedHashMap<>();

  /** A process, as procfs names it. */
  public record Program(String pid, String name) {
    @Override
    public String toString() {
      return "process " + pid + " (" + name + ")";
    }
  }

  /** Takes a look at a device. Make a new one after any change. */
  public BlockDevice(HostServices host, Path path) {
    this(host, path, host.mounts().table());
  }

  /** The same, with a mount table that has just been read. */
  public BlockDevice(HostServices host, Path path, List<MountEntry> table) {
    this.path = path;
    this.table = table;
    commands = host.commands();
    proc = KernelFiles.root(table, "proc");
    sys = KernelFiles.root(table, "sysfs");
    sys.map(root -> root.resolve("class/block").resolve(kernelName(path)))
        .ifPresent(
            disk ->
                Stream.concat(
                        Stream.of(disk),
                        KernelFiles.list(disk).stream()
                            .filter(part -> Files.exists(part.resolve("partition"))))
                    .forEach(
                        part ->
                            KernelFiles.text(part.resolve("dev"))
                                .ifPresent(number -> parts.put(number, part))));
  }

  /** Returns text that changes when the name passes to another disk; empty if there is none. */
  public Optional<String> identity() {
    String boot = bootId(proc);
    // diskseq exists from Linux 5.15. On older kernels, use the id that the kind of device has.
    return parts.values().stream()
        .limit(1)
        .flatMap(
            disk ->
                Stream.of("diskseq", "dm/uuid", "device/wwid", "loop/backing_file")
                    .map(disk::resolve))
        .flatMap(file -> KernelFiles.text(file).stream())
        .findFirst()
        .map(text -> boot + " " + text.replaceFirst(" \\(deleted\\)$", ""));
  }

  /** Returns whether an {@link #identity} was taken since this machine last started. */
  public static boolean isOfThisBoot(String identity, List<MountEntry> table) {
    return identity.startsWith(bootId(KernelFiles.root(table, "proc")) + " ");
  }

  /** Returns whether the kernel has a block device of this {@code MAJOR:MINOR}. */
  public static boolean exists(String number, List<MountEntry> table) {
    return KernelFiles.root(table, "sysfs")
        .filter(root -> Files.exists(root.resolve("dev/block").resolve(number)))
        .isPresent();
  }

  private static String bootId(Optional<Path> proc) {
    return proc.flatMap(root -> KernelFiles.text(root.resolve("sys/kernel/random/boot_id")))
        .orElse("");
  }

  /** Describes the file system, swap area or stacked device that has the device to itself. */
  public Optional<String> claimant() {
    return mountIn(table, false).or(this::stackedDevice).or(this::swap).or(this::hiddenFileSystem);
  }

  /** Describes a mount, in any namespace, of the device's file system or of its device file. */
  public Optional<String> mount(boolean bindsToo) {
    Set<String> seen = new HashSet<>();
    for (Path process : parts.isEmpty() ? List.<Path>of() : processes()) {
      if (seen.add(KernelFiles.link(process.resolve("ns/mnt")))) {
        Optional<String> found =
            KernelFiles.text(process.resolve("mountinfo"))
                .flatMap(text -> mountIn(MountTable.parse(text), bindsToo));
        if (found.isPresent()) {
          return Optional.of(found.get() + " for " + program(process));
        }
      }
    }
    return Optional.empty();
  }

  /** Returns a process that has the device open. */
  public Optional<Program> opener() {
    Set<Long> numbers = numbers();
    return (parts.isEmpty() ? Stream.<Path>empty() : processes().stream())
        .filter(
            process ->
                KernelFiles.list(process.resolve("fd")).stream()
                    .anyMatch(file -> isOpenDevice(file, numbers)))
        .map(BlockDevice::program)
        // multipathd keeps every path of a disk open, and closes it when the disk is removed.
        .filter(program -> !program.name().equals("multipathd"))
        .findFirst();
  }

  private Optional<String> mountIn(List<MountEntry> mounts, boolean bindsToo) {
    String node = "/" + kernelName(path);
    return mounts.stream()
        .filter(
            entry ->
                parts.containsKey(entry.deviceNumber())
                    || entry.source().equals(path.toString())
                    || (bindsToo && entry.type().equals("devtmpfs") && entry.root().equals(node)))
        .findFirst()
        .map(entry -> "it is mounted at " + entry.target());
  }

  private Optional<String> stackedDevice() {
    return parts.values().stream()
        .flatMap(part -> KernelFiles.list(part.resolve("holders")).stream())
        .findFirst()
        .map(holder -> "/dev/" + PrivateFiles.name(holder) + " is stacked on it");
  }

  private Optional<String> swap() {
    String swaps = proc.flatMap(root -> KernelFiles.text(root.resolve("swaps"))).orElse("");
    return names()
        .filter(name -> swaps.contains("\n/dev/" + name + " "))
        .findFirst()
        .map(name -> "/dev/" + name + " is a swap area");
  }

  /** A file system is listed in sysfs for as long as it lives, even when no table shows it. */
  private Optional<String> hiddenFileSystem() {
    boolean lives =
        sys.stream()
            .flatMap(root -> KernelFiles.list(root.resolve("fs")).stream())
            .flatMap(
                type ->
                    type.endsWith("btrfs")
                        ? KernelFiles.list(type).stream().map(id -> id.resolve("devices"))
                        : Stream.of(type))
            .anyMatch(folder -> names().anyMatch(name -> Files.exists(folder.resolve(name))));
    if (!lives) {
      return Optional.empty();
    }
    return Optional.of(
        mount(false)
            .or(
                () ->
                    fileUser()
                        .map(
                            user ->
                                user + " still uses its file system, which was unmounted lazily"))
            .orElse("its file system is still mounted out of sight, as after a lazy unmount"));
  }

  /** Asks a program, which can be killed if one of the files is on a mount that hangs. */
  private Optional<Program> fileUser() {
    List<String> files =
        processes().stream()
            .flatMap(
                process ->
                    Stream.concat(
                        Stream.of(process.resolve("cwd"), process.resolve("exe")),
                        KernelFiles.list(process.resolve("fd")).stream()))
            .filter(file -> KernelFiles.link(file).startsWith("/"))
            .map(Path::toString)
            .toList();
    Set<String> wanted = numbers().stream().map(String::valueOf).collect(Collectors.toSet());
    for (int from = 0; from < files.size(); from += FILES_PER_COMMAND) {
      String[] some =
          files
              .subList(from, Math.min(files.size(), from + FILES_PER_COMMAND))
              .toArray(String[]::new);
      String output;
      try {
        output =
            commands
                .run(
                    Command.of("stat", "-L", "-c", "%d %n")
                        .withArguments(some)
                        .withTimeout(NAMING_LIMIT))
                .stdout();
      } catch (StorageException e) {
        return Optional.empty();
      }
      Optional<Program> user =
          output
              .lines()
              .map(line -> line.split(" ", 2))
              .filter(words -> words.length == 2 && wanted.contains(words[0]))
              .map(words -> program(Path.of(words[1].replaceFirst("/(cwd|exe|fd/\\d+)$", ""))))
              .findFirst();
      if (user.isPresent()) {
        return user;
      }
    }
    return Optional.empty();
  }

  private static boolean isOpenDevice(Path descriptor, Set<Long> numbers) {
    // Other files may be on a mount that hangs. A bind that was unmounted lazily shows as "/".
    String name = KernelFiles.link(descriptor);
    if (!name.startsWith("/dev/") && !name.equals("/")) {
      return false;
    }
    try {
      Map<String, Object> file = Files.readAttributes(descriptor, "unix:mode,rdev");
      return file.get("mode") instanceof Integer mode
          && (mode & TYPE_BITS) == BLOCK_TYPE
          && numbers.contains(file.get("rdev"));
    } catch (IOException closedMeanwhile) {
      return false;
    }
  }

  /** Returns the device numbers as {@code stat} gives them; see makedev(3). */
  private Set<Long> numbers() {
    Set<Long> numbers = new HashSet<>();
    for (String text : parts.keySet()) {
      int colon = text.indexOf(':');
      long major = Long.parseLong(text.substring(0, colon));
      long minor = Long.parseLong(text.substring(colon + 1));
      numbers.add((minor & 0xff) | (major << 8) | ((minor & ~0xffL) << 12));
    }
    return numbers;
  }

  private Stream<String> names() {
    return parts.values().stream().map(PrivateFiles::name);
  }

  private List<Path> processes() {
    return KernelFiles.processes(proc);
  }

  private static Program program(Path process) {
    return new Program(
        PrivateFiles.name(process), KernelFiles.text(process.resolve("comm")).orElse("ended"));
  }

  /** Follows a link such as {@code /dev/mapper/NAME}. */
  private static String kernelName(Path device) {
    try {
      return PrivateFiles.name(device.toRealPath());
    } catch (IOException gone) {
      return PrivateFiles.name(device);
    }
  }
}
