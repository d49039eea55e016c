package com.example.btrfs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.MountEntry;
import io.davit.api.host.Mounts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;

/** A directory on btrfs, and the subvolumes directly in it. */
@NullMarked
final class Subvolumes {
  /** The top directory of every subvolume has this inode number. */
  private static final Long SUBVOLUME_INODE = 256L;

  /** A row of {@code qgroup show}: the id, referenced and exclusive bytes, and the limit. */
  private static final Pattern QGROUP =
      Pattern.compile("(?m)^0/(\\d+) +(\\d+) +\\d+ +(\\d+|none)\\b");

  /** A row of {@code subvolume list} for a volume of any installation: its id and its name. */
  private static final Pattern VOLUME =
      Pattern.compile("(?m)^ID (\\d+) .* path (?:.*/)?([0-9a-f]{12}-[-a-z0-9]+)$");

  private final Path root;
  private final String id;
  private final Commands commands;

  private Subvolumes(Path root, String id, Commands commands) {
    this.root = root;
    this.id = id;
    this.commands = commands;
  }

  static Subvolumes open(Path root, Commands commands) {
    Path real;
    Object inode;
    try {
      real = root.toRealPath();
      inode = Files.getAttribute(real, "unix:ino");
    } catch (IOException e) {
      throw unreadable(root, e);
    }
    CommandResult stat = commands.run(Command.of("stat", "-f", "-c", "%T %i", real.toString()));
    if (!stat.stdout().startsWith("btrfs ") || !Files.isDirectory(real)) {
      throw ErrorKind.UNAVAILABLE
          .error("%s is not a directory on btrfs: is its disk mounted?", root)
          .withDetail(stat.summary());
    }
    String fileSystem = stat.stdout().substring("btrfs ".length()).strip();
    return new Subvolumes(real, fileSystem + "/" + inode, commands);
  }

  /** Returns what identifies the root: its file system and subvolume, and its inode there. */
  String id() {
    return id;
  }

  /** Keeps volumes from counting as gone when another directory shows at the root's path. */
  void requireId(String expected) {
    if (!id.equals(expected)) {
      throw ErrorKind.UNAVAILABLE.error(
          "%s is now the directory %s, not %s: is its disk mounted?", root, id, expected);
    }
  }

  List<String> names() {
    try (Stream<Path> entries = Files.list(root)) {
      return entries.map(entry -> entry.getFileName().toString()).toList();
    } catch (IOException e) {
      throw unreadable(root, e);
    }
  }

  /** A link to a subvolume does not count: the btrfs program would follow it. */
  boolean hasSubvolume(String name) {
    try {
      return SUBVOLUME_INODE.equals(Files.getAttribute(path(name), "unix:ino", NOFOLLOW_LINKS));
    } catch (NoSuchFileException e) {
      return false;
    } catch (IOException e) {
      throw unreadable(root, e);
    }
  }

  Path requireSubvolume(String name) {
    if (!hasSubvolume(name)) {
      throw ErrorKind.NOT_FOUND.error("there is no subvolume %s", path(name));
    }
    return path(name);
  }

  void create(String name) {
    btrfs(refuseStranger(name), "subvolume", "create");
  }

  void snapshot(Path source, String name, boolean readOnly) {
    String from = requireSubvolume(source.toString()).toString();
    btrfs(refuseStranger(name), "subvolume", "snapshot", readOnly ? "-r" : "--", from);
  }

  void delete(String name, Mounts mounts) {
    if (!hasSubvolume(name)) {
      refuseStranger(name);
      return;
    }
    // btrfs would delete it even while it is mounted elsewhere. No other subvolume has its name.
    for (MountEntry mount : mounts.table()) {
      if (mount.target().startsWith(path(name))
          || (mount.type().equals("btrfs") && (mount.root() + "/").contains("/" + name + "/"))) {
        throw ErrorKind.IN_USE.error(
            "%s is in use by the mount at %s: unmount it first", path(name), mount.target());
      }
    }
    btrfs(path(name), "subvolume", "delete", "--commit-after");
  }

  OptionalLong limit(String name) {
    CommandResult shown = btrfs(path(name), "qgroup", "show", "--raw", "-r", "-f");
    Matcher row = QGROUP.matcher(shown.stdout());
    if (!row.find()) {
      throw ErrorKind.UNAVAILABLE
          .error("cannot read the quota of %s", path(name))
          .withDetail(shown.summary());
    }
    return row.group(3).equals("none")
        ? OptionalLong.empty()
        : OptionalLong.of(Long.parseLong(row.group(3)));
  }

  /** Describes the file system, which all roots on it share. Its promises leave one volume out. */
  Pool describe(String leftOut, Mounts mounts) {
    String device =
        mounts.table().stream()
            .filter(mount -> mount.type().equals("btrfs") && root.startsWith(mount.target()))
            .reduce((earlier, later) -> later)
            .map(MountEntry::source)
            .orElseGet(root::toString);
    Pool.Builder pool =
        Pool.builder(device).thin(true).totalBytes(bytes("%b")).freeBytes(bytes("%a"));
    promisedBytes(leftOut).ifPresent(pool::promisedBytes);
    return pool.build();
  }

  private long bytes(String blocks) {
    Command stat = Command.of("stat", "-f", "-c", blocks + " %S", root.toString());
    String[] figures = commands.run(stat).orThrow().stdout().strip().split(" ", 2);
    return Long.parseLong(figures[0]) * Long.parseLong(figures[1]);
  }

  /** Returns empty if a volume has no limit, since nothing else records its size. */
  private OptionalLong promisedBytes(String leftOut) {
    // Snapshots and deleted subvolumes have limits too, so the list says which ones count.
    List<String> ids =
        VOLUME
            .matcher(btrfs(root, "subvolume", "list").stdout())
            .results()
            .filter(row -> !row.group(2).equals(leftOut))
            .map(row -> row.group(1))
            .toList();
    Map<String, Long> limits =
        QGROUP
            .matcher(
                commands
                    .run(Command.of("btrfs", "qgroup", "show", "--raw", "-r", root.toString()))
                    .stdout())
            .results()
            .filter(row -> !row.group(3).equals("none"))
            .collect(Collectors.toMap(row -> row.group(1), row -> Long.valueOf(row.group(3))));
    return limits.keySet().containsAll(ids)
        ? OptionalLong.of(ids.stream().mapToLong(limits::get).sum())
        : OptionalLong.empty();
  }

  /** Sets a limit so that it survives a power cut, and returns what btrfs then reports. */
  long setLimit(String name, long bytes) {
    btrfs(path(name), "qgroup", "limit", Long.toString(bytes));
    btrfs(root, "filesystem", "sync");
    return limit(name)
        .orElseThrow(() -> ErrorKind.FAILED.error("btrfs set no quota on %s", path(name)));
  }

  /** Turns quotas on if they are off, and recounts if btrfs no longer trusts its figures. */
  void enforceQuotas(Consumer<String> notices) {
    if (quotasAreEnforced()) {
      return;
    }
    btrfs(root, "quota", "enable");
    btrfs(root, "quota", "rescan", "-w");
    if (!quotasAreEnforced()) {
      throw ErrorKind.UNAVAILABLE.error("btrfs does not enforce quotas on %s", root);
    }
    notices.accept("btrfs quotas on " + root + " were off or out of date, and are now enforced");
  }

  private boolean quotasAreEnforced() {
    CommandResult shown =
        commands.run(Command.of("btrfs", "qgroup", "show", "--sync", "-f", root.toString()));
    // It warns of figures that are inconsistent or still being counted.
    return shown.succeeded() && !shown.stderr().contains("WARNING");
  }

  private Path refuseStranger(String name) {
    if (Files.exists(path(name), NOFOLLOW_LINKS)) {
      throw ErrorKind.ALREADY_EXISTS.error("%s is not a subvolume: move it away", path(name));
    }
    return path(name);
  }

  Path path(String name) {
    return root.resolve(name);
  }

  private CommandResult btrfs(Path path, String... arguments) {
    CommandResult result =
        commands.run(Command.of("btrfs").withArguments(arguments).withArguments(path.toString()));
    if (result.stderr().contains("not permitted")) {
      throw ErrorKind.DENIED.error("managing btrfs at %s needs root", path);
    }
    if (result.stderr().contains("No space left")) {
      throw ErrorKind.NO_ROOM.error("the btrfs at %s is full", root);
    }
    if (result.stderr().contains("not empty")) {
      throw ErrorKind.IN_USE.error("%s holds other subvolumes: delete those first", path);
    }
    return result.orThrow();
  }

  private static StorageException unreadable(Path root, IOException cause) {
    return ErrorKind.UNAVAILABLE
        .error("cannot read %s: is its disk mounted?", root)
        .withDetail(cause.toString());
  }
}
