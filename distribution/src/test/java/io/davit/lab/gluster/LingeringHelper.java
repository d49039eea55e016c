package io.davit.lab.gluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.lab.support.WrappedCommands;
import java.nio.file.Path;
import java.util.concurrent.atomic.AtomicBoolean;

/** A client that holds the pid file of glusterd's quota helper, as one that is slow to end does. */
final class LingeringHelper {
  private static final String PID_FILES = "/run/gluster/" + SharedVolume.NAME + "_quota_";

  private final Path mount;
  private final AtomicBoolean running = new AtomicBoolean();

  LingeringHelper(Path mount) {
    this.mount = mount;
  }

  /**
   * Runs work, and ends the client once it has made one of the work's commands fail.
   *
   * @param helper {@code list} or {@code limit}
   */
  void during(String helper, Runnable work) {
    Gluster.until(() -> ProcessHandle.allProcesses().noneMatch(LingeringHelper::isHelper));
    Gluster.script(
        "on",
        "1",
        "glusterfs",
        "--volfile-server=localhost",
        "--volfile-id=" + SharedVolume.NAME,
        "--pid-file=" + PID_FILES + helper + ".pid",
        mount.toString());
    running.set(true);
    try {
      work.run();
      assertThat(running).as("no command met the %s helper", helper).isFalse();
    } finally {
      end();
    }
  }

  Commands watching(Commands real) {
    return new WrappedCommands(real, this::watch);
  }

  private CommandResult watch(Commands real, Command command) {
    CommandResult result = real.run(command);
    if ((result.stdout() + result.stderr())
        .matches("(?s).*(not connected|connection abort|aux mount).*")) {
      end();
    }
    return result;
  }

  private void end() {
    if (running.getAndSet(false)) {
      Gluster.script("on", "1", "umount", "--lazy", mount.toString());
    }
  }

  private static boolean isHelper(ProcessHandle process) {
    return process.info().commandLine().orElse("").contains(PID_FILES);
  }
}
