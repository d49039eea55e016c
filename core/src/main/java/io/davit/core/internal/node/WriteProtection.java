package io.davit.core.internal.node;

import io.davit.api.host.Commands;
import io.davit.core.internal.host.HostServices;
import io.davit.core.internal.support.PrivateFiles;
import java.nio.file.Path;

/**
 * Sets a device read-only under a read-only file system. The option {@code ro} is not enough: ext4
 * replays its journal in spite of it, and xfs writes to its log even when it is unmounted.
 */
final class WriteProtection {
  private final Commands commands;
  private final NodeRecords records;

  WriteProtection(HostServices host, NodeRecords records) {
    commands = host.commands();
    this.records = records;
  }

  /** Runs a mount or unmount of a reader's file system, with no way for it to write. */
  void during(NodeRecord record, Path device, Runnable work) {
    // A device that someone else had first may have a writer, which must go on.
    if (!record.deviceShared && (record.deviceProtected || !isReadOnly(device))) {
      record.deviceProtected = true;
      records.saveIfRoom(record);
      commands.check("blockdev", "--setro", device.toString());
    }
    try {
      work.run();
    } finally {
      // A loop device keeps the setting when it is detached, and would hand it to its next user.
      if (PrivateFiles.name(device).startsWith("loop")) {
        lift(record, device);
      }
    }
  }

  /** Makes the device writable again, unless it was read-only to begin with. */
  void lift(NodeRecord record, Path device) {
    if (record.deviceProtected) {
      commands.check("blockdev", "--setrw", device.toString());
      record.deviceProtected = false;
      records.saveIfRoom(record);
    }
  }

  private boolean isReadOnly(Path device) {
    return commands.check("blockdev", "--getro", device.toString()).strip().equals("1");
  }
}
