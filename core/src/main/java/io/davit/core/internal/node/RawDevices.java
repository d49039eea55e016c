package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.host.Commands;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.host.Losetup;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Block devices that are handed over as they are. */
final class RawDevices {
  private RawDevices() {}

  /** The device is bound here, so that the mount table alone can tell that it is in use. */
  static Path stagedFile(Path stagingPath) {
    return stagingPath.resolve("device");
  }

  /** Returns the device behind a mount: its source, or for a bound device file its root. */
  static Optional<Path> behind(MountEntry entry, boolean raw) {
    return raw
        ? Optional.of(Path.of("/dev", entry.root()))
        : Optional.of(entry.source())
            .filter(source -> source.startsWith("/dev/") && entry.root().equals("/"))
            .map(Path::of);
  }

  /** A read-only bind does not stop writes to a device, so readers get a read-only loop device. */
  static Path readOnlyView(Commands commands, Path device) {
    // kubelet has a writable one on the same device, as its lock.
    return Losetup.lastingOn(commands, device, true).stream()
        .findFirst()
        .orElseGet(() -> Losetup.attach(commands, device, "--read-only", "--direct-io=on"));
  }

  /**
   * Returns the device that a reader's target shows through its read-only loop device. The table's
   * "ro" cannot tell: a flag that the host adds to a bind does not reach a container.
   */
  static Optional<Path> underView(Commands commands, MountEntry target) {
    return behind(target, true)
        .filter(view -> target.root().matches("/loop\\d+"))
        .flatMap(view -> Losetup.backingFile(commands, view))
        .map(Path::of)
        .filter(device -> showsViewOf(commands, target, device));
  }

  /** Returns whether a target shows one of the read-only loop devices on a device. */
  static boolean showsViewOf(Commands commands, MountEntry target, Path device) {
    return behind(target, true).filter(Losetup.readOnlyOn(commands, device)::contains).isPresent();
  }

  static List<Path> views(Commands commands, Path device) {
    return Losetup.on(commands, device);
  }

  static long size(Commands commands, Path device) {
    return parseSize(commands.check("blockdev", "--getsize64", device.toString()).strip());
  }

  static long parseSize(String text) {
    if (!text.matches("\\d{1,18}")) {
      throw ErrorKind.FAILED.error("blockdev printed \"%s\" instead of a size", text);
    }
    return Long.parseLong(text);
  }
}
