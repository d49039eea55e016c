package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.calls.PluginCall;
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

    if (host.mounts().at(record.stagedAt()).isPresent()) {
      Probe.Reading reading = read(record, record.stagedAt());
      if (reading.problem().isEmpty()) {
        // An earlier repair may have been cut short.
        binding.rebind(record);
        return false;
      }
      if (!reading.dead()) {
        throw ErrorKind.UNAVAILABLE.error(
            "volume %s is mounted, but %s", record.volume.name(), reading.problem().get());
      }
      call.scope()
          .notice(
              "repairing the mount of " + record.volume.name() + ": " + reading.problem().get());
      if (record.device.isPresent()) {

        // The kernel would hand back the dead file system while anything still holds it.
        binding.unbindForRepair(record, target -> true);
        teardown.refuseIfUsed(record);
      }
      teardown.unmountStaged(record);
      if (record.device.isPresent()) {
        teardown.dropCopies(record.device.get(), record.awaitingRebind);
        teardown.dropCopies(record.device.get(), List.of(record.stagingPath));
        teardown.release(Optional.of(record.volume), record.device);
      }
    }
    return true;
  }

  /** Measures a path of the volume. */
  Probe.Reading read(NodeRecord record, Path path) {
    if (record.isRaw() && guard.isLost(record)) {
      return Probe.Reading.broken(Probe.DEVICE_GONE, true);
    }
    if (record.device.isEmpty() || record.isRaw()) {
      return Probe.read(host.commands(), path, record.isRaw());
    }
    if (!record.stagedReadOnly
        && host.mounts().at(record.stagingPath).filter(Repair::hasStoppedWriting).isPresent()) {
      return Probe.Reading.broken("its file system has turned read-only after errors", true);
    }
    // A file system that has shut down still reports its figures, but no longer its files.
    return Probe.lookAt(host.commands(), path)
        .orElseGet(() -> Probe.read(host.commands(), path, false));
  }

  private static boolean hasStoppedWriting(MountEntry entry) {
    return entry.readOnly() || entry.options().contains("emergency_ro");
  }
}
