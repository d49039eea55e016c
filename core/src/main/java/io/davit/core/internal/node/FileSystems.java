package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.MountCall;
import io.davit.api.host.MountEntry;
import io.davit.api.host.MountFailedException;
import io.davit.core.internal.calls.Copies;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.host.HostServices;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Checks, mounts and grows the file system on a device. */
public final class FileSystems {
  /** What a device gets if its volume names no file system. */
  public static final String DEFAULT_TYPE = "ext4";

  static final Set<String> EXT = Set.of("ext2", "ext3", "ext4");
  static final Duration LONG_JOB = Duration.ofHours(6);

  private final PluginCall call;
  private final HostServices host;
  private final NodeRecords records;
  private final Commands commands;

  FileSystems(PluginCall call, NodeRecords records) {
    this.call = call;
    this.records = records;
    host = call.host();
    commands = host.commands();
  }

  void mount(NodeRecord record, Path device, List<String> options) {
    String type = type(record);
    boolean fresh = new Formatting(call, records).prepare(record, device, type);
    MountCall mount = mountCall(record, device, options);
    if (record.stagedReadOnly) {
      mountForReading(record, device, mount);
      return;
    }
    new WriteProtection(host, records).lift(record, device);
    if (!fresh && EXT.contains(type)) {
      call.scope().runToTheEnd(() -> new ExtCheck(call, device).before(mount));
    }
    host.mounts().mount(mount);
    // mount falls back to read-only, which would later pass for an administrator's remount.
    if (host.recentMountAt(mount.target()).filter(MountEntry::readOnly).isPresent()) {
      host.mounts().unmount(mount.target());
      throw ErrorKind.UNAVAILABLE.error(
          "%s is write-protected: lift that on its server, or mount the volume read-only", device);
    }
    if (!fresh) {
      catchUp(record, device, options);
    }
  }

  /** Grows a file system that is mounted at its staging path and has no user yet. */
  void catchUp(NodeRecord record, Path device, List<String> options) {
    try {
      grow(record, device);
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.DENIED) {
        growOffline(record, device, options);
      } else if (e.kind() != ErrorKind.UNSUPPORTED) {
        call.scope()
            .notice("the file system is mounted, but could not be grown: " + e.getMessage());
      }
    }
  }

  /** Grows a mounted file system to its device. It does nothing if that is already so. */
  void grow(NodeRecord record, Path device) {
    String type = type(record);
    new Freeze(call, record).thawLeftovers();
    call.scope().progress("fitting the file system to its device");
    if (type.equals("xfs")) {
      run("xfs_growfs", "-d", record.stagingPath.toString()).orThrow();
    } else if (EXT.contains(type)) {
      CommandResult result = run("resize2fs", device.toString());
      if (!result.succeeded()
          && result.summary().matches(".*(Permission denied|not support online).*")) {
        throw ErrorKind.DENIED.error(
            "this kernel does not let %s grow while mounted; it will at the next mount", type);
      }
      if (!result.succeeded() && result.stderr().matches("(?s).*has unsupported .*feature.*")) {
        throw ErrorKind.UNSUPPORTED.error(
            "this node's resize2fs is too old for the file system on %s: upgrade e2fsprogs",
            device);
      }
      result.orThrow();
    } else {
      throw ErrorKind.UNSUPPORTED.error("a %s file system cannot be grown", type);
    }
  }

  /** The last resort: unlike online growth, this corrupts the file system if it is cut short. */
  private void growOffline(NodeRecord record, Path device, List<String> options) {
    host.mounts().unmount(record.stagingPath);
    if (isFreeToGrow(record, device)) {
      // Run both past the deadline. If only e2fsck were, a slow check would leave no time for
      // resize2fs, and every retry would do the same.
      call.scope()
          .runToTheEnd(
              () -> {
                new ExtCheck(call, device).inFull();
                call.scope().progress("growing the file system");
                run("resize2fs", device.toString()).orThrow();
              });
    }
    host.mounts().mount(mountCall(record, device, options));
  }

  /** Returns false if the device is still held, as after a lazy unmount. Growth is then put off. */
  private boolean isFreeToGrow(NodeRecord record, Path device) {
    try {
      new DeviceGuard(call, records).refuseIfHeld(record.volume.name(), device, false);
      return true;
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.IN_USE) {
        throw e;
      }
      call.scope().notice("the file system will grow at a later mount: " + e.getMessage());
      return false;
    }
  }

  /** Refuses a dirty journal. Skipping it would show files half written, with no word of that. */
  private void mountForReading(NodeRecord record, Path device, MountCall mount) {
    try {
      new WriteProtection(host, records)
          .during(record, device, () -> host.mounts().mount(mount.withOptions("ro")));
    } catch (MountFailedException e) {
      if (!e.output().toLowerCase(Locale.ROOT).contains("read-only")) {
        throw e;
      }
      throw ErrorKind.UNSUPPORTED
          .error(
              "the journal of volume %s must be replayed, and a read-only mount writes nothing: mount it writable once, or add the mount option norecovery to read it as it is",
              record.volume.name())
          .withDetail(e.output());
    }
  }

  private CommandResult run(String... arguments) {
    return commands.run(Command.of(arguments).withTimeout(LONG_JOB));
  }

  private static MountCall mountCall(NodeRecord record, Path device, List<String> options) {
    MountCall mount =
        MountCall.of(type(record), device.toString(), record.stagingPath).withOptions(options);
    // A copy has its source's UUID, and xfs mounts only one file system of each.
    boolean twin = type(record).equals("xfs") && Copies.sourceOf(record.volume).isPresent();
    return twin && !mount.hasOption("nouuid") ? mount.withOptions("nouuid") : mount;
  }

  private static String type(NodeRecord record) {
    return record.volume.fsType().orElse(DEFAULT_TYPE);
  }
}
