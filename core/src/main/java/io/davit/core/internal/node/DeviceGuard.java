package io.davit.core.internal.node;

import io.davit.api.Backoff;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.BlockDevice;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.Losetup;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Keeps a volume's targets on its own device, and keeps that device while anything holds it. */
final class DeviceGuard {
  /** udev opens a device for a moment after each change. */
  private static final Duration OPENER_WAIT = Duration.ofSeconds(1);

  private final PluginCall call;
  private final HostServices host;
  private final NodeRecords records;

  DeviceGuard(PluginCall call, NodeRecords records) {
    this.call = call;
    this.records = records;
    host = call.host();
  }

  /** Records the device that a plugin has just staged, and fails if it is not free for this use. */
  void accept(NodeRecord record, Path device) {
    BlockDevice look = new BlockDevice(host, device);
    Optional<String> identity = look.identity();
    boolean oursBefore =
        identity.isPresent() && identity.equals(record.deviceIdentity) && !record.deviceShared;
    Optional<String> claimant = oursBefore ? Optional.empty() : look.claimant();
    record.device = Optional.of(device);
    record.deviceIdentity = identity;
    record.deviceShared = claimant.isPresent();
    records.save(record);
    refuseIfBoundForAnother(record, device);
    if (record.isRaw() || (!oursBefore && claimant.isEmpty()) || hasTwin(record)) {
      return;
    }
    if (oursBefore) {
      refuseIfHeld(record.volume.name(), device, false);
    } else if (!record.stagedReadOnly) {
      throw inUse(record.volume.name(), device, claimant.orElseThrow());
    }
  }

  /** Returns whether others may rightly hold the device. Its plugin then decides on its release. */
  boolean isShared(NodeRecord record) {
    return record.deviceShared || hasTwin(record);
  }

  /** Returns whether the recorded device has gone, or its name has passed to another disk. */
  boolean isLost(NodeRecord record) {
    return record.device.isPresent()
        && record.deviceIdentity.isPresent()
        && !record.deviceIdentity.equals(new BlockDevice(host, record.device.get()).identity());
  }

  /** Returns the recorded device, if it is known to be this volume's still. */
  Optional<Path> ownDevice(NodeRecord record) {
    if (record.device.isEmpty() || record.deviceIdentity.isPresent()) {
      return record.device.filter(device -> !isLost(record));
    }
    // With no recorded identity, rely on the mount. A mounted file system pins its device, but a
    // bind of a device file does not, so the name may now be another volume's.
    return record.device.filter(
        device ->
            host.mounts().at(record.stagedAt()).isPresent()
                && (!record.isRaw() || othersOn(device, record.stagingPath).isEmpty()));
  }

  /** Returns the volumes that are staged on a device, but for the one at this staging path. */
  List<NodeRecord> othersOn(Path device, Path stagingPath) {
    List<MountEntry> table = host.mounts().table();
    return records.all().stream()
        .filter(
            other ->
                other.device.equals(Optional.of(device)) && !other.stagingPath.equals(stagingPath))
        .filter(other -> Staging.isStaged(other, table))
        .toList();
  }

  /** Fails if anything but our own binds and read-only views holds a raw device. */
  void refuseIfRawIsHeld(String volume, Path device) {
    refuseIfHeld(volume, device, false);
    List<Path> readOnly = Losetup.readOnlyOn(host.commands(), device);
    for (Path view : RawDevices.views(host.commands(), device)) {
      if (!readOnly.contains(view)) {
        throw inUse(volume, device, view + " is stacked on it");
      }
      refuseIfHeld(volume, view, false);
    }
  }

  /** Fails if a mount in any namespace, a stacked device or an open descriptor holds a device. */
  void refuseIfHeld(String volume, Path device, boolean bindsToo) {
    BlockDevice look = new BlockDevice(host, device);
    Optional<String> holder = look.claimant().or(() -> look.mount(bindsToo));
    if (holder.isPresent()) {
      throw inUse(volume, device, holder.get());
    }
    Backoff backoff =
        Backoff.doubling(NodeRequests.plain(call), Duration.ofMillis(10), OPENER_WAIT.dividedBy(4));
    for (Optional<BlockDevice.Program> opener = look.opener();
        opener.isPresent();
        opener = look.opener()) {
      if (backoff.pauseWithin(OPENER_WAIT)) {
        continue;
      }
      // mkfs, e2fsck and resize2fs keep running if the Davit process that started them dies, so
      // they can still be at work after its lock on the volume has gone.
      throw opener.get().name().matches("mkfs\\..*|mke2fs|e2fsck|resize2fs")
          ? ErrorKind.BUSY.error(
              "%s is still working on volume %s: try again when it has ended", opener.get(), volume)
          : inUse(volume, device, opener.get() + " has it open");
    }
  }

  /** Returns whether another raw volume is still bound to a disk that had this device's name. */
  boolean hasStaleBind(NodeRecord record, Path device) {
    return staleBinds(record, device).findAny().isPresent();
  }

  private Stream<NodeRecord> staleBinds(NodeRecord record, Path device) {
    return othersOn(device, record.stagingPath).stream()
        .filter(other -> other.isRaw() && isLost(other));
  }

  /** Two volumes that were written by hand may name one disk. */
  private boolean hasTwin(NodeRecord record) {
    return record.device.stream()
        .flatMap(device -> othersOn(device, record.stagingPath).stream())
        .anyMatch(other -> !isLost(other));
  }

  /** A bind names a device by its number, so it shows whichever disk gets that number next. */
  private void refuseIfBoundForAnother(NodeRecord record, Path device) {
    String root = "/" + PrivateFiles.name(device);
    if (host.mounts().table().stream().noneMatch(entry -> entry.root().equals(root))) {
      return;
    }
    Optional<NodeRecord> stale = staleBinds(record, device).findFirst();
    if (stale.isPresent()) {
      NodeRecord other = stale.get();
      throw ErrorKind.IN_USE.error(
          "%s is still bound to %s for volume %s, whose disk has gone: unmount that first",
          device,
          other.targets().stream().findFirst().orElse(other.stagedAt()),
          other.volume.name());
    }
  }

  private static StorageException inUse(String volume, Path device, String holder) {
    return ErrorKind.IN_USE.error("volume %s is in use through %s: %s", volume, device, holder);
  }
}
