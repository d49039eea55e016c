package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.MountCall;
import io.davit.core.internal.calls.PluginCall;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Keeps a damaged ext file system from being mounted for writing, or grown. */
final class ExtCheck {
  private static final int ERRORS_LEFT = 4;
  private static final Pattern TOO_OLD = Pattern.compile("has unsupported feature\\(s\\): *(.*)");
  private static final Pattern CLEAN = Pattern.compile("(?m)^Filesystem state: +clean$");
  private static final Pattern ERRORS_NOTED =
      Pattern.compile("(?m)^(FS Error count|Journal errno): +-?[1-9]");

  private final PluginCall call;
  private final Path device;

  ExtCheck(PluginCall call, Path device) {
    this.call = call;
    this.device = device;
  }

  /**
   * Checks the file system before this mount. If newer tools made it, e2fsck will not look at it.
   * Its superblock then decides, as it does for e2fsck, which skips one that is marked clean.
   */
  void before(MountCall mount) {
    CommandResult result = fsck("-p");
    Matcher tooOld = TOO_OLD.matcher(result.stdout() + result.stderr());
    if (result.exitCode() < ERRORS_LEFT || !tooOld.find()) {
      requirePassed(result);
      return;
    }
    String features = tooOld.group(1).strip();
    if (cleanSuperblock(features).contains("needs_recovery")) {
      // The journal may hold news of an error. The kernel replays it even for a read-only mount.
      call.host().mounts().mount(mount.withOptions("ro"));
      call.host().mounts().unmount(mount.target());
      cleanSuperblock(features);
    }
    call.scope()
        .notice(
            "this node's e2fsprogs is too old to check or grow the file system on %s (%s); it is marked clean, and is mounted as it is"
                .formatted(device, features));
  }

  /** Checks all of the file system, as resize2fs demands. */
  void inFull() {
    requirePassed(fsck("-fp"));
  }

  private CommandResult fsck(String flags) {
    call.scope().progress("checking the file system");
    return call.host()
        .commands()
        .run(Command.of("e2fsck", flags, device.toString()).withTimeout(FileSystems.LONG_JOB));
  }

  private void requirePassed(CommandResult result) {
    if (!result.succeeded()
        && (result.stdout() + result.stderr()).matches("(?s).* is (in use|mounted)\\..*")) {
      throw ErrorKind.IN_USE.error(
          "%s is in use by a mount or program, so it cannot be checked", device);
    }
    if (result.exitCode() >= ERRORS_LEFT) {
      throw ErrorKind.FAILED.error(
          "the file system on %s %s: %s",
          device,
          (result.exitCode() & ERRORS_LEFT) != 0 ? "needs repair by hand" : "could not be checked",
          result.summary());
    }
  }

  /** Returns the superblock as text, and fails unless it can be read and shows no damage. */
  private String cleanSuperblock(String features) {
    CommandResult dump =
        call.host().commands().run(Command.of("dumpe2fs", "-f", "-h", device.toString()));
    if (dump.succeeded()
        && CLEAN.matcher(dump.stdout()).find()
        && !ERRORS_NOTED.matcher(dump.stdout()).find()) {
      return dump.stdout();
    }
    StorageException refusal =
        ErrorKind.FAILED.error(
            "the file system on %s is not marked clean, and this node's e2fsck is too old to repair it (%s): upgrade e2fsprogs, or mount it on a newer node",
            device, features);
    throw dump.succeeded() ? refusal : refusal.withDetail(dump.summary());
  }
}
