package io.davit.lab.tutorials;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.docs.Tutorial;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** An ordinary user with rootless Podman, whose image "busybox" is the lab's. */
class OneMachineTest {
  private final Path user = Archive.labState("user");
  private final String[] asUser = {
    "setpriv",
    "--reuid=nobody",
    "--regid=nogroup",
    "--clear-groups",
    "env",
    "--ignore-environment",
    "--chdir=" + user,
    "HOME=" + user,
    "XDG_RUNTIME_DIR=" + user.resolve("run"),
    "JAVA_HOME=" + System.getProperty("java.home"),
    "PATH=" + user.resolve("davit/bin") + ":/usr/sbin:/usr/bin:/sbin:/bin",
    "DAVIT_CLASS_CACHE=off"
  };

  private void podman(String... arguments) {
    Shell.run(
            Stream.of(asUser, new String[] {"podman"}, arguments).flatMap(Stream::of).toList(), "")
        .ok();
  }

  @Test
  void thePageWorksAndLeavesNoData() throws IOException {
    Shell.bash(
        """
        mkdir -p %1$s/run
        cp -a '%2$s' %1$s/davit
        '%3$s/lab/servers/image.sh' busybox %1$s/busybox.tar
        chown -R nobody:nogroup %1$s
        """
            .formatted(user, Archive.FOLDER, Archive.ROOT));
    podman("load", "--input", "busybox.tar");
    podman("tag", "lab.local/busybox:1", "busybox");

    Tutorial.read("one-machine.md").follow(user, asUser);

    assertThat(user.resolve(".local/state/davit/plugins/local/volumes")).isEmptyDirectory();
  }
}
