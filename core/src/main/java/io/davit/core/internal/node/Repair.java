package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.BlockDevice;
import io.davit.core.internal.host.HostServices;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Probes a staged mount, and clears the way for a new one if it is dead. */
final class Repair {
  private final PluginCall call;
  private final HostServices host;
  private final BindMounts binding;
  private final Teardown teardown;
  private final DeviceGuard guard;

  Repair(PluginCall call, NodeRecords records) {
    this.call = call;
    host = call.host();
    binding = new BindMounts(call, records);
    teardown = new Teardown(call, records);
    guard = new DeviceGuard(call, records);
  }

  /** Takes down a dead staged mount. Returns whether the volume must be set up again. */
  boolean clearIfDead(NodeRecord record) {
    if (record.linkedDirectory.isPresent()) {
      return false;
    }

    if (host.recentMountAt(record.stagedAt()).isPresent()) {
      Probe.Reading reading = read(record, record.stagedAt());
      if (reading.problem().isEmpty()) {
        // An earlier repair may have been cut short.
        binding.rebind(record);
        return false;
      }
      refuseUnlessDead(record, reading);
      call.scope()
          .notice(
              "repairing the mount of " + record.volume.name() + ": " + reading.problem().get());
      clear(record);
    }
    return true;
  }

  static void refuseUnlessDead(NodeRecord record, Probe.Reading broken) {
    if (!broken.dead()) {
      throw ErrorKind.UNAVAILABLE.error(
          "volume %s is mounted, but %s", record.volume.name(), broken.problem().orElseThrow());
    }
  }

  /**
   * Takes down a staged mount. A share's targets stay as they are until the new mount is there, and
   * a disk's get {@link TargetCovers}.
   */
  void clear(NodeRecord record) {
    if (record.device.isEmpty()) {
      teardown.unmountStaged(record);
      return;
    }
    Path device = record.device.get();
    // The kernel would hand back the dead file system while anything still holds it.
    whileBare(record, () -> teardown.refuseIfUsed(record));
    teardown.unmountStaged(record);
    if (new BlockDevice(host, device).claimant().isPresent()) {
      whileBare(record, () -> teardown.dropCopies(device, record.awaitingRebind));
      teardown.dropCopies(device, List.of(record.stagingPath));
    }
    teardown.release(Optional.of(record.volume), record.device);
  }

  /** The step must be quick. Unmounting a failed disk is not, as it waits for its writes. */
  private void whileBare(NodeRecord record, Runnable step) {
    try {
      binding.unbindForRepair(record);
      step.run();
    } finally {
      TargetCovers.place(record, host);
    }
  }

  /** Measures a path of the volume. */
  Probe.Reading read(NodeRecord record, Path path) {
    if (record.isRaw() && guard.isLost(record)) {
      return Probe.Reading.broken(Probe.DEVICE_GONE, true);
    }
    if (record.device.isEmpty() || record.isRaw()) {
      return Probe.read(host.commands(), path, record.isRaw());
    }
    return host.mounts()
        .at(record.stagingPath)
        .flatMap(staged -> StoppedWrites.of(record, staged, host.commands()))
        .orElseGet(() -> Probe.readDisk(host.commands(), path));
  }
}
