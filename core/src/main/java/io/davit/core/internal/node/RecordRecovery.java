package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.host.MountEntry;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.MountTable;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** Rebuilds what a node knew of a volume, from the mount table. */
final class RecordRecovery {
  private final NodeRecords records;
  private final Teardown teardown;
  private final DeviceGuard guard;

  RecordRecovery(PluginCall call, NodeRecords records) {
    this.records = records;
    teardown = new Teardown(call, records);
    guard = new DeviceGuard(call, records);
  }

  /** Rebuilds a lost record from a mount that is already at its staging path. */
  void recover(NodeRecord record, MountEntry staged, List<MountEntry> table) {
    for (NodeRecord other : records.all()) {
      if (other.stagingPath.equals(record.stagingPath)) {
        throw ErrorKind.ALREADY_EXISTS.error(
            "%s holds another volume, %s", record.stagingPath, other.volume.name());
      }
    }
    record.device = RawDevices.behind(staged, record.isRaw());
    record.stagedReadOnly = staged.readOnly();
    record.noteOrigin(staged);
    // A raw device's readers are bound to loop devices on top of it.
    Optional<Path> rawDevice = guard.ownDevice(record).filter(device -> record.isRaw());
    for (Path view : teardown.views(table, staged, rawDevice)) {
      if (!view.startsWith(records.stagingRoot()) && records.holding(view).isEmpty()) {
        records.claim(view, record);
        record.mountedAs.put(view, NodeRecord.ANY_NAME);
        record.bound.put(view, MountTable.at(table, view).filter(MountEntry::readOnly).isPresent());
      }
    }
  }
}
