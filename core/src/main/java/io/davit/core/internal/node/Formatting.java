package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.CallScope;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Gives a blank device its file system.
 *
 * <p>A device is formatted only if blkid finds no signature, its first and last MiB read back as
 * zeros, and this node has never seen a file system on that volume. A probe that fails is an error,
 * never "blank". What a failed mkfs of ours left counts as blank only while it is unchanged.
 */
final class Formatting {
  private static final int BLKID_NOTHING_FOUND = 2;
  private static final int XFS_IN_PROGRESS_OFFSET = 126;

  private final CallScope scope;
  private final Commands commands;
  private final FormatMarkers markers;

  Formatting(PluginCall call, NodeRecords records) {
    scope = call.scope();
    commands = call.host().commands();
    markers = new FormatMarkers(call.host().home(), records);
  }

  /** Makes sure that the device holds this type of file system. Returns true if it is new. */
  boolean prepare(NodeRecord record, Path device, String type) {
    FormatMarkers.History history = markers.read(record);
    Optional<String> found =
        signature(device)
            .filter(seen -> !(history.begun() && seen.equals("xfs") && isHalfMadeXfs(device)));
    if (found.isEmpty()) {
      refuseUnlessBlank(record, device, history);
      format(record, device, new Mkfs(type, device, history.begun()));
    } else if (found.get().equals(type)) {
      markers.noteFormatted(record);
    } else {
      throw ErrorKind.INVALID.error(
          "%s holds %s, not %s; it was left as it is", device, found.get(), type);
    }
    return found.isEmpty();
  }

  private void format(NodeRecord record, Path device, Mkfs mkfs) {
    String program = mkfs.program();
    if (!commands.has(program)) {
      throw ErrorKind.UNAVAILABLE.error("the program %s is not installed", program);
    }
    scope.progress("formatting");
    markers.noteBegun(record, Optional.empty());
    scope.runToTheEnd(
        () -> {
          try {
            mkfs.run(commands);
          } catch (StorageException failure) {
            try {
              markers.noteBegun(record, Optional.of(fingerprint(device)));
            } catch (StorageException e) {
              failure.addSuppressed(e);
            }
            throw failure;
          }
          markers.noteFormatted(record);
        });
  }

  private void refuseUnlessBlank(NodeRecord record, Path device, FormatMarkers.History history) {
    if (history.formatted()) {
      throw ErrorKind.FAILED.error(
          "%s had a file system and now shows none, so it is not formatted again; if it was wiped on purpose, remove %s",
          device, markers.file(record.pluginId, record.volume));
    }
    if (Copies.holdsData(record.volume)) {
      throw ErrorKind.FAILED.error(
          "volume %s is a copy and shows no file system, so it is not formatted: check its source",
          record.volume.name());
    }
    if (!endsAreZero(device) && !isOurLeftover(device, history)) {
      throw ErrorKind.INVALID.error(
          "%s holds data of an unknown kind; it was left as it is%s",
          device,
          history.begun()
              ? ". A mkfs on this node was cut short; if nothing has used the volume since, zero its first and last MiB"
              : "");
    }
    if (record.stagedReadOnly) {
      throw ErrorKind.INVALID.error("%s is blank, and a read-only mount never formats", device);
    }
  }

  /**
   * Returns whether the device holds only what our failed mkfs left. Another node may have
   * formatted and filled the volume since, so the marker alone is not enough.
   */
  private boolean isOurLeftover(Path device, FormatMarkers.History history) {
    return history.begun()
        && (history.leftover().filter(left -> left.equals(fingerprint(device))).isPresent()
            || (signature(device).equals(Optional.of("xfs")) && isHalfMadeXfs(device)));
  }

  /** Returns a digest of the first and last MiB. */
  private String fingerprint(Path device) {
    long size = RawDevices.size(commands, device);
    long span = Math.min(size, Sizes.MIB);
    StringBuilder dump = new StringBuilder();
    for (long offset : List.of(0L, size - span)) {
      dump.append(commands.check("od", "-tx8", "-j" + offset, "-N" + span, device.toString()));
    }
    return Names.digest(dump.toString(), 32);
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
}
