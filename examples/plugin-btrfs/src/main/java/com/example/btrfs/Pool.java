package com.example.btrfs;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.davit.api.ErrorKind;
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
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.NullMarked;

/** A directory on btrfs, and the subvolumes directly in it. */
@NullMarked
final class Pool {
  /** The top directory of every subvolume has this inode number. */
  private static final Long SUBVOLUME_INODE = 256L;

  /** A row of {@code qgroup show}: the id, referenced and exclusive bytes, and the limit. */
  private static final Pattern LIMIT = Pattern.compile("(?m)^0/\\d+ +\\d+ +\\d+ +(\\d+|none)\\b");

  private final Path root;
  private final String id;
  private final Commands commands;

  private Pool(Path root, String id, Commands commands) {
    this.root = root;
    this.id = id;
    this.commands = commands;
  }

  static Pool open(Path root, Commands commands) {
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
    return new Pool(real, fileSystem + "/" + inode, commands);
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
    Matcher row = LIMIT.matcher(shown.stdout());
    if (!row.find()) {
      throw ErrorKind.UNAVAILABLE
          .error("cannot read the quota of %s", path(name))
          .withDetail(shown.summary());
    }
    return row.group(1).equals("none")
        ? OptionalLong.empty()
        : OptionalLong.of(Long.parseLong(row.group(1)));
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
