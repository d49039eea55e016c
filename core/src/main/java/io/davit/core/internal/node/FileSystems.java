package io.davit.core.internal.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.MountCall;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.CallScope;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Formats, checks, mounts and grows the file system on a device.
 *
 * <p>A device is formatted only if blkid finds no signature, its first and last MiB read back as
 * zeros, and this node has never seen a file system on that volume. A probe that fails is an error,
 * never "blank".
 */
final class FileSystems {
  private static final String DEFAULT_TYPE = "ext4";
  private static final Set<String> EXT = Set.of("ext2", "ext3", "ext4");
  private static final Duration LONG_JOB = Duration.ofHours(6);
  private static final int BLKID_NOTHING_FOUND = 2;
  private static final int FSCK_ERRORS_LEFT = 4;
  private static final int XFS_IN_PROGRESS_OFFSET = 126;
  private static final String BEGUN = "formatting";
  private static final String SEEN = "formatted";

  private final HostServices host;
  private final Commands commands;

  FileSystems(HostServices host) {
    this.host = host;
    commands = host.commands();
  }

  /** Returns the file that remembers that a volume has held a file system. */
  Path marker(String pluginId, Volume volume) {
    return host.home()
        .resolve("formatted")
        .resolve(pluginId)
        .resolve(PluginCall.volumeKey(volume.handle()));
  }

  void mount(NodeRecord record, Path device, List<String> options, CallScope scope) {
    String type = type(record);
    boolean writable = !record.stagedReadOnly;
    boolean fresh = prepare(record, device, type);
    MountCall mount = mountCall(record, device, options);
    if (writable && !fresh && EXT.contains(type)) {
      fsck(device, "-p");
    }
    host.mounts().mount(writable ? mount : mount.withDefaultOptions("ro"));
    if (writable && !fresh) {
      catchUp(record, device, options, scope);
    }
  }

  /** Grows a file system that is mounted at its staging path and has no user yet. */
  void catchUp(NodeRecord record, Path device, List<String> options, CallScope scope) {
    try {
      grow(record, device);
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.DENIED) {
        // Only as a last resort: unlike online growth, this must not be cut short.
        host.mounts().unmount(record.stagingPath);
        fsck(device, "-fp");
        run("resize2fs", device.toString()).orThrow();
        host.mounts().mount(mountCall(record, device, options));
      } else if (e.kind() != ErrorKind.UNSUPPORTED) {
        scope.notice("the file system is mounted, but could not be grown: " + e.getMessage());
      }
    }
  }

  /** Grows a mounted file system to its device. It does nothing if that is already so. */
  void grow(NodeRecord record, Path device) {
    String type = type(record);
    if (type.equals("xfs")) {
      run("xfs_growfs", "-d", record.stagingPath.toString()).orThrow();
    } else if (EXT.contains(type)) {
      CommandResult result = run("resize2fs", device.toString());
      if (!result.succeeded()
          && result.summary().matches(".*(Permission denied|not support online).*")) {
        throw ErrorKind.DENIED.error(
            "this kernel does not let %s grow while mounted; it will at the next mount", type);
      }
      result.orThrow();
    } else {
      throw ErrorKind.UNSUPPORTED.error("a %s file system cannot be grown", type);
    }
  }

  /** Makes sure that the device holds this type of file system. Returns true if it is new. */
  private boolean prepare(NodeRecord record, Path device, String type) {
    Path marker = marker(record.pluginId, record.volume);
    String history = PrivateFiles.readText(marker).orElse("");
    Optional<String> found =
        signature(device)
            .filter(
                seen -> !(history.equals(BEGUN) && seen.equals("xfs") && isHalfMadeXfs(device)));
    if (found.isEmpty()) {
      refuseUnlessBlank(record, device, history, marker);
      Command format = formatCommand(type, device, history.equals(BEGUN));
      PrivateFiles.write(marker, BEGUN.getBytes(UTF_8));
      commands.run(format.withTimeout(LONG_JOB)).orThrow();
    } else if (!found.get().equals(type)) {
      throw ErrorKind.INVALID.error(
          "%s holds %s, not %s; it was left as it is", device, found.get(), type);
    }
    if (!history.equals(SEEN)) {
      PrivateFiles.write(marker, SEEN.getBytes(UTF_8));
    }
    return found.isEmpty();
  }

  private void refuseUnlessBlank(NodeRecord record, Path device, String history, Path marker) {
    if (history.equals(SEEN)) {
      throw ErrorKind.FAILED.error(
          "%s had a file system and now shows none, so it is not formatted again; if it was wiped on purpose, remove %s",
          device, marker);
    }
    // What our own interrupted mkfs left is no one's data, but the device must still be readable.
    if (!endsAreZero(device) && !history.equals(BEGUN)) {
      throw ErrorKind.INVALID.error(
          "%s holds data of an unknown kind; it was left as it is", device);
    }
    if (record.stagedReadOnly) {
      throw ErrorKind.INVALID.error("%s is blank, and a read-only mount never formats", device);
    }
  }

  private Optional<String> signature(Path device) {
    CommandResult result =
        commands.run(Command.of("blkid", "-p", "-o", "export", device.toString()));
    if (result.exitCode() == BLKID_NOTHING_FOUND && result.stderr().isBlank()) {
      return Optional.empty();
    }
    Map<String, String> tags = new HashMap<>();
    result
        .orThrow()
        .stdout()
        .lines()
        .map(line -> line.split("=", 2))
        .filter(pair -> pair.length == 2)
        .forEach(pair -> tags.put(pair[0], pair[1]));
    // A device that is itself a partition has tags even when it is empty.
    return Optional.ofNullable(tags.get("PTTYPE"))
        .map(table -> "a partition table (" + table + ")")
        .or(() -> Optional.ofNullable(tags.get("TYPE")));
  }

  private boolean endsAreZero(Path device) {
    long size = RawDevices.size(commands, device);
    if (size == 0) {
      throw ErrorKind.UNAVAILABLE.error("%s has the size 0, so it cannot be read", device);
    }
    long span = Math.min(size, Sizes.MIB);
    return isZero(device, 0, span) && isZero(device, size - span, span);
  }

  /** mkfs.xfs writes its signature first, with a flag that it clears at its end. */
  private boolean isHalfMadeXfs(Path device) {
    return !isZero(device, XFS_IN_PROGRESS_OFFSET, 1);
  }

  private boolean isZero(Path device, long offset, long length) {
    CommandResult result =
        commands.run(
            Command.of(
                "cmp",
                "-n",
                Long.toString(length),
                device.toString(),
                "/dev/zero",
                Long.toString(offset),
                "0"));
    return !(result.exitCode() == 1 && result.stderr().isBlank()) && result.orThrow().succeeded();
  }

  private static Command formatCommand(String type, Path device, boolean again) {
    if (EXT.contains(type)) {
      return Command.of("mkfs." + type, "-q", "-F", "-m0", device.toString());
    }
    if (type.equals("xfs")) {
      return Command.of("mkfs.xfs", again ? "-f" : "-q", device.toString());
    }
    throw ErrorKind.UNSUPPORTED.error(
        "%s is blank, and only ext2, ext3, ext4 and xfs can be created, not %s", device, type);
  }

  private void fsck(Path device, String flags) {
    CommandResult result = run("e2fsck", flags, device.toString());
    if (result.exitCode() >= FSCK_ERRORS_LEFT) {
      throw ErrorKind.FAILED.error(
          "the file system on %s needs repair by hand: %s", device, result.summary());
    }
  }

  private CommandResult run(String... arguments) {
    return commands.run(Command.of(arguments).withTimeout(LONG_JOB));
  }

  private static MountCall mountCall(NodeRecord record, Path device, List<String> options) {
    return MountCall.of(type(record), device.toString(), record.stagingPath).withOptions(options);
  }

  private static String type(NodeRecord record) {
    return record.volume.fsType().orElse(DEFAULT_TYPE);
  }
}
