package io.davit.core.internal.node;

import io.davit.api.StorageException;
import io.davit.api.host.Commands;
import io.davit.api.host.MountEntry;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Tells why a disk that was staged writable is read-only. Errors stop only the file system, while
 * {@code mount -o remount,ro} also marks the mount that it is given.
 */
final class StoppedWrites {
  private static final Probe.Reading AFTER_ERRORS =
      Probe.Reading.broken("its file system has turned read-only after errors", true);
  private static final Probe.Reading ON_PURPOSE =
      Probe.Reading.broken("it has been remounted read-only", false);

  private StoppedWrites() {}

  /** Returns nothing if the volume takes writes, or was never meant to. */
  static Optional<Probe.Reading> of(NodeRecord record, MountEntry staged, Commands commands) {
    if (record.device.isEmpty() || record.isRaw() || record.stagedReadOnly) {
      return Optional.empty();
    }
    // How a newer kernel marks ext4 after errors, in place of "ro".
    if (staged.options().contains("emergency_ro")) {
      return Optional.of(AFTER_ERRORS);
    }
    if (!staged.readOnly()) {
      return Optional.empty();
    }
    try {
      if (isMarked(record, staged, commands)) {
        return Optional.of(ON_PURPOSE);
      }
    } catch (StorageException cannotTell) {
      return Optional.of(
          Probe.Reading.broken("it is read-only; " + cannotTell.getMessage(), false));
    }
    // The first option is the mount's own, and a later "ro" is its file system's.
    return staged.options().lastIndexOf("ro") > 0 ? Optional.of(AFTER_ERRORS) : Optional.empty();
  }

  private static boolean isMarked(NodeRecord record, MountEntry staged, Commands commands) {
    if (!commands.has("findmnt")) {
      return staged.options().indexOf("ro") == 0;
    }
    return Stream.concat(
            Stream.of(record.stagingPath),
            record.targets().stream()
                .filter(target -> !record.isReadOnly(target))
                // Its cover is read-only.
                .filter(target -> !record.awaitingRebind.contains(target)))
        .anyMatch(path -> MountFlags.holdOnHost(commands, path, List.of("ro")));
  }
}
