package io.davit.core.internal.node;

import io.davit.api.host.MountEntry;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.MountTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** A staged volume whose record has been lost, as the mount table shows it. */
final class UnrecordedStaging {
  private final PluginCall call;
  private final Teardown teardown;
  private final DeviceGuard guard;
  private final BindMounts binding;
  private final Path stagingPath;
  private final MountEntry staged;
  private final boolean raw;

  /** The device that the mount names. */
  private final Optional<Path> named;

  /** The same, if it is still this volume's. A bind can outlive its device. */
  private final Optional<Path> device;

  private UnrecordedStaging(
      PluginCall call, NodeRecords records, Path stagingPath, MountEntry staged) {
    this.call = call;
    this.stagingPath = stagingPath;
    this.staged = staged;
    teardown = new Teardown(call, records);
    guard = new DeviceGuard(call, records);
    binding = new BindMounts(call, records);
    raw = !staged.target().equals(stagingPath);
    named = RawDevices.behind(staged, raw);
    device = named.filter(name -> !raw || guard.othersOn(name, stagingPath).isEmpty());
  }

  /** Returns what is staged at a path, unless a record accounts for it. */
  static Optional<UnrecordedStaging> at(Path stagingPath, PluginCall call, NodeRecords records) {
    List<MountEntry> table = call.host().mounts().table();
    return MountTable.at(table, stagingPath)
        .or(() -> MountTable.at(table, RawDevices.stagedFile(stagingPath)))
        .filter(staged -> !isRecorded(stagingPath, records))
        .map(staged -> new UnrecordedStaging(call, records, stagingPath, staged));
  }

  /** Unstages what is at a path, or releases the device that an earlier try had to leave. */
  static void unstage(Path stagingPath, PluginCall call, NodeRecords records) {
    Optional<UnrecordedStaging> staging = at(stagingPath, call, records);
    if (staging.isPresent()) {
      staging.get().unstage();
    } else if (!isRecorded(stagingPath, records)) {
      UnreleasedDevices unreleased = new UnreleasedDevices(call.host());
      unreleased
          .find(stagingPath)
          .filter(device -> new DeviceGuard(call, records).othersOn(device, stagingPath).isEmpty())
          .ifPresent(device -> release(new Teardown(call, records), stagingPath, device, true));
      unreleased.remove(stagingPath);
    }
  }

  /** Returns the paths at which the volume is still in use. */
  List<Path> users() {
    return device.equals(named)
        ? teardown.views(call.host().mounts().table(), staged, rawDevice())
        : List.of();
  }

  /** Fails, before anything has changed, if a raw device could not be released. */
  void refuseIfRawIsHeld() {
    rawDevice().ifPresent(name -> guard.refuseIfRawIsHeld("at " + stagingPath, name));
  }

  void unstage() {
    Teardown.refuse(stagingPath.toString(), users());
    refuseIfRawIsHeld();
    device.ifPresent(name -> teardown.beforeUnmount(Optional.empty(), name));
    rawDevice().ifPresent(teardown::detachViews);
    UnreleasedDevices unreleased = new UnreleasedDevices(call.host());
    device.ifPresent(name -> unreleased.add(stagingPath, name));
    binding.unmount(staged.target(), named.isEmpty());
    teardown.removeMountPoint(stagingPath);
    device.ifPresentOrElse(
        name -> release(teardown, stagingPath, name, raw),
        () -> teardown.release(Optional.empty(), Optional.empty()));
    unreleased.remove(stagingPath);
  }

  private static void release(Teardown teardown, Path stagingPath, Path device, boolean raw) {
    teardown.refuseIfStillHeld("at " + stagingPath, device, stagingPath, raw);
    teardown.release(Optional.empty(), Optional.of(device));
  }

  private static boolean isRecorded(Path stagingPath, NodeRecords records) {
    return records.all().stream().anyMatch(record -> record.isStagingPath(stagingPath));
  }

  private Optional<Path> rawDevice() {
    return device.filter(name -> raw);
  }
}
