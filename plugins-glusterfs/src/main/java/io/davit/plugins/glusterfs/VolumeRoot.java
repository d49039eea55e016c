package io.davit.plugins.glusterfs;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Locks;
import java.math.BigInteger;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The top directory of a volume, mounted on one of its own servers. Working there lets a controller
 * do without privileges and without a Gluster client.
 */
final class VolumeRoot {
  static final String MOUNTS = "/run/davit-glusterfs";
  private static final Pattern FUSE = Pattern.compile("fuse\\w* (\\d{1,9}) (\\d{1,18})\\s*");

  /** This many checks take about ten seconds, and a client tries to reconnect every three. */
  private static final int RECONNECT_LOOKS = 13;

  /** Prints each brick to which the mount at $1 has no connection. */
  private static final String ABSENT_BRICKS =
      "for c in \"$1\"/.meta/graphs/active/*-client-*; do"
          + " ! grep -qsx 'connected = 0' \"$c/private\" ||"
          + " echo \"$(cat \"$c/options/remote-host\"):$(cat \"$c/options/remote-subvolume\")\"; done";

  /**
   * Makes the tree at $1 safe to remove. Renames can build one whose paths are longer than
   * PATH_MAX, and a brick may crash when it lists such a directory. So the look stops at the first
   * path of 3,700 bytes, which leaves room for one more name.
   *
   * <p>If there is one, each directory gets a short name, level by level. -execdir follows no link,
   * so a tenant cannot redirect a rename. Each directory stays in its parent: under a quota, a move
   * to another parent now and then fails on one brick alone, and leaves the replicas different.
   */
  private static final String SHORTEN_NAMES =
      """
      set -e
      long="$(printf '%3700s' '' | tr ' ' '?')*"
      top=$1
      any() { [ -n "$(find "$top" -xdev "$@" -type d -printf x -quit)" ]; }
      any -path "$long" || exit 0
      level=1
      while any -mindepth $level -maxdepth $level; do
        find "$1" -xdev -mindepth $level -maxdepth $level -type d -name '??*' -execdir sh -ec '
          n=0
          for d; do
            while [ -e $n ] || [ -L $n ]; do n=$((n + 1)); done
            mv -T "$d" $n
          done' rename {} +
        if any -mindepth $level -maxdepth $level -path "$long"; then
          echo "its directories are nested too deeply for Gluster to remove them safely" >&2
          exit 1
        fi
        level=$((level + 1))
      done""";

  private final GlusterServer server;
  private final Request request;
  private final String volume;
  private final String path;
  private final BigInteger capacityBytes;

  /** Mounts the volume unless it is. The mount stays for later calls. */
  VolumeRoot(GlusterServer server, PoolAccess access, Locks locks, Request request) {
    this.server = server;
    this.request = request;
    volume = access.volume();
    path = MOUNTS + "/" + volume;
    capacityBytes =
        capacity()
            .or(() -> locks.call(access.lockKey("mount"), () -> capacity().or(this::mount)))
            .orElseThrow(this::notMounted);
  }

  /**
   * Refuses a quota that is larger than the whole volume. Several quotas together may exceed it.
   */
  void requireRoomFor(long bytes) {
    if (BigInteger.valueOf(bytes).compareTo(capacityBytes) > 0) {
      throw ErrorKind.NO_ROOM.error(
          "%s is more than the whole of Gluster volume %s", Sizes.format(bytes), volume);
    }
  }

  String path() {
    return path;
  }

  boolean has(String name) {
    return isDirectory(child(name), name);
  }

  /** Returns where a copy into a claim's directory keeps its state. No claim has such a name. */
  String copyState(String name) {
    return child(name) + ".copy";
  }

  boolean hasCopyState(String name) {
    return isDirectory(copyState(name), name + ".copy");
  }

  void removeCopyState(String name) {
    server.check(Command.of("rm", "-rf", "--one-file-system", "--", copyState(name)));
  }

  private boolean isDirectory(String file, String name) {
    CommandResult result = server.run(Command.of("stat", "-c", "%F", "--", file));
    if (result.succeeded()) {
      if (!result.stdout().strip().equals("directory")) {
        throw ErrorKind.ALREADY_EXISTS.error("%s is not a directory, so it is left alone", name);
      }
      return true;
    }
    // "No such file" means that the directory is gone only if the volume is still mounted.
    if (!result.stderr().contains("No such file or directory") || capacity().isEmpty()) {
      throw notMounted().withDetail(result.summary());
    }
    return false;
  }

  /** Creates a directory with the group and mode that Heketi gives a volume. */
  void make(String name, int gid) {
    server.check(Command.of("install", "-d", "-m", "2775", "-g", "+" + gid, "--", child(name)));
  }

  /**
   * Waits until this mount reaches every brick, which takes it some seconds after one has returned.
   *
   * <p>A brick that misses a removal keeps the directory. Self-heal then tries to rename it away,
   * for which the brick asks quotad for its size. quotad finds it on too few bricks and answers
   * "not connected", which the brick retries for a minute. All that time the volume's root is
   * locked, so no claim is made or deleted, and the directory stays on the brick.
   *
   * @param beforeWaiting may fail with a cause that waiting would not mend
   */
  void awaitAllBricks(Runnable beforeWaiting) {
    Backoff backoff = Backoff.jittered(request);
    List<String> absent = absentBricks();
    if (!absent.isEmpty()) {
      beforeWaiting.run();
    }
    for (int looks = 1; !absent.isEmpty(); looks++) {
      StorageException offline =
          ErrorKind.UNAVAILABLE.error(
              "Gluster brick %s is offline, and would keep a directory that is deleted now: bring it back first",
              String.join(", ", absent));
      if (looks == RECONNECT_LOOKS) {
        throw offline;
      }
      backoff.pauseOr(offline);
      absent = absentBricks();
    }
  }

  private List<String> absentBricks() {
    return server.check(Command.of("sh", "-c", ABSENT_BRICKS, "bricks", path)).lines().toList();
  }

  /** Follows no link and enters no other file system, whatever the directory holds. */
  void remove(String name) {
    String directory = child(name);
    server.check(untilDeadline("sh", "-c", SHORTEN_NAMES, "shorten", directory));
    server.check(untilDeadline("rm", "-rf", "--one-file-system", "--", directory));
    if (has(name)) {
      throw ErrorKind.FAILED.error("the directory %s is still there", name);
    }
  }

  private Command untilDeadline(String... arguments) {
    return Command.of(arguments).withTimeout(request.remaining());
  }

  List<String> directories() {
    String names =
        server.check(
            Command.of(
                "find", path, "-mindepth", "1", "-maxdepth", "1", "-type", "d", "-printf", "%f/"));
    if (capacity().isEmpty()) {
      throw notMounted();
    }
    return Stream.of(names.split("/")).sorted().toList();
  }

  /** Returns empty unless a working mount is there. */
  private Optional<BigInteger> capacity() {
    Matcher fields =
        FUSE.matcher(server.run(Command.of("stat", "-f", "-c", "%T %S %b", "--", path)).stdout());
    return fields.matches()
        ? Optional.of(new BigInteger(fields.group(1)).multiply(new BigInteger(fields.group(2))))
        : Optional.empty();
  }

  private Optional<BigInteger> mount() {
    // Clears a mount whose client has died; with none there, it fails harmlessly.
    server.run(Command.of("umount", "--lazy", "--", path));
    server.check(Command.of("install", "-d", "-m", "0700", "--", MOUNTS, path));
    // Other servers may change the root too, so nothing about it is cached.
    String options = "attribute-timeout=0,entry-timeout=0,nosuid,nodev,noexec";
    CommandResult result =
        server.run(
            Command.of("mount", "-t", "glusterfs", "-o", options, "localhost:" + volume, path));
    return Optional.of(capacity().orElseThrow(() -> notMounted().withDetail(result.summary())));
  }

  StorageException notMounted() {
    return ErrorKind.UNAVAILABLE.error("Gluster volume %s cannot be read on its server", volume);
  }

  private String child(String name) {
    if (!VolumeNames.isClaimDirectory(name)) {
      throw ErrorKind.INVALID.error("\"%s\" is not a claim's directory", name);
    }
    return path + "/" + name;
  }
}
