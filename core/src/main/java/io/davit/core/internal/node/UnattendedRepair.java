package io.davit.core.internal.node;

import io.davit.api.DevicePaths;
import io.davit.api.ErrorKind;
import io.davit.api.SecretUse;
import io.davit.api.host.MountEntry;
import io.davit.core.MountOptions;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.host.MountHolders;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Mounts a dead volume again for the users that it has. Nobody waits for it, so it takes nothing
 * down that may recover, or that it already knows it cannot set up again. The caller holds the
 * volume's lock, which keeps unmounts and freezes away.
 */
final class UnattendedRepair {
  private final PluginCall call;
  private final HostServices host;
  private final NodeRecords records;

  UnattendedRepair(PluginCall call, NodeRecords records) {
    this.call = call;
    this.records = records;
    host = call.host();
  }

  /** Returns false if the mount works. */
  boolean run(NodeRecord record) {
    MountVerdicts verdicts = new MountVerdicts(host);
    Probe.Reading reading =
        verdicts.judge(record, verdicts.spot(record).map(spot -> spot.read(host.commands())));
    if (reading.problem().isEmpty()) {
      return false;
    }
    Repair.refuseUnlessDead(record, reading);
    // A repair that was cut short may have left targets bare.
    TargetCovers.place(record, host);
    VolumeHolds holds = new CopyHolds(host.home()).of(record.volume);
    holds.refuseUser(Optional.empty());
    holds.admit(record, MountOptions.defaults().withReadOnly(record.stagedReadOnly));
    TargetCovers.ifItFails(
        record,
        host,
        () -> {
          if (reading.equals(MountVerdicts.STALE_TARGETS)) {
            new BindMounts(call, records).rebind(record);
          } else {
            stageAgain(record, verdicts);
          }
        });
    return true;
  }

  private void stageAgain(NodeRecord record, MountVerdicts verdicts) {
    Staging staging = new Staging(call, records);
    staging.refuseIfRemoved(record);
    if (record.device.isPresent()) {
      checkDeviceCanReturn(record, record.device.get(), verdicts);
      new Freeze(call, record).thawLeftovers();
    }
    if (verdicts.mountOf(record).isPresent()) {
      new Repair(call, records).clear(record);
    }
    staging.setUp(record);
  }

  private void checkDeviceCanReturn(NodeRecord record, Path device, MountVerdicts verdicts) {
    // Releasing the device ends its login, and a new one needs the Secret.
    Optional<?> unused = call.request(record.volume, SecretUse.MOUNT).secret();
    Optional<MountEntry> mount = verdicts.mountOf(record);
    if (mount.isEmpty() || verdicts.hasLostItsDevice(record)) {
      return;
    }
    DevicePaths paths = NodeRequests.pathsOf(call, Map.of(device, record.volume)).get(device);
    if (paths != null && paths.working().isEmpty()) {
      throw ErrorKind.UNAVAILABLE.error("volume %s: %s", record.volume.name(), Probe.NO_PATH);
    }
    if (record.isRaw()) {
      return;
    }
    List<Path> own = new ArrayList<>(record.targets());
    own.add(record.stagingPath);
    Optional<String> holder =
        MountHolders.beside(own, mount.get().deviceNumber(), verdicts.table());
    if (holder.isPresent()) {
      throw ErrorKind.IN_USE
          .error(
              "the dead file system of volume %s is still in use, and a disk is never mounted twice: stop what uses it",
              record.volume.name())
          .withDetail(holder.get());
    }
  }
}
