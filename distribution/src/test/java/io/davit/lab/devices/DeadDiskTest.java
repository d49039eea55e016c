package io.davit.lab.devices;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.MountHealth;
import io.davit.core.MountHealth.State;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Repairs of a disk that nobody has asked for. */
class DeadDiskTest extends DeviceFixture {
  @Test
  void aFileSystemThatShutDownIsMountedAgainOnceNoContainerHasIt() {
    Volume volume = provision("a", "xfs");
    davit.mount(volume, first);
    Path inside = folder.resolve("inside");
    bash("mkdir %s; echo kept >%s/file".formatted(inside, first));
    try (Shell.Running container =
        hold("unshare", "--mount", "sh", "-c", "mount --bind " + first + " " + inside)) {
      bash("xfs_io -x -c syncfs -c shutdown " + first);
      assertThat(states()).containsExactly(State.DEAD);

      assertRefused(
          ErrorKind.IN_USE, "never mounted twice", () -> davit.node().repair(volume, () -> true));
      assertThat(bash("findmnt -no FSTYPE " + first)).isEqualTo("xfs");
      container.process().destroy();
      container.finish();
    }

    assertThat(davit.node().repair(volume, () -> true)).isTrue();
    assertThat(states()).containsExactly(State.UP);
    assertThat(bash("cd " + first + " && touch more && cat file")).isEqualTo("kept");
  }

  @Test
  void aTargetTakesNoWriteWhileItsDiskCannotReturn() {
    Volume volume = provision("a", "xfs");
    davit.mount(volume, first);
    bash("xfs_io -x -c shutdown %s; mv %2$s %2$s.away".formatted(first, image("a")));
    try {
      assertRefused(ErrorKind.NOT_FOUND, "", () -> davit.node().repair(volume, () -> true));
      assertThat(Shell.run("touch", first + "/lost").failed(1)).contains("Read-only");
      assertThat(states()).containsExactly(State.DEAD);
    } finally {
      bash("mv %1$s.away %1$s".formatted(image("a")));
    }

    assertThat(davit.node().repair(volume, () -> true)).isTrue();
    assertThat(bash("touch %1$s/kept; findmnt -no FSTYPE %1$s".formatted(first))).isEqualTo("xfs");
  }

  @Test
  void aRawDeviceThatWasDetachedComesBack() {
    Volume volume = provision("a", "raw");
    davit.mount(volume, first);
    bash("printf k | dd of=%s conv=fsync,notrunc".formatted(first));
    assertThat(states()).containsExactly(State.UP);
    bash("losetup --detach " + loopOf("a"));
    assertThat(states()).containsExactly(State.DEAD);

    assertThat(davit.node().repair(volume, () -> true)).isTrue();
    davit.mount(volume, second, READ_ONLY);

    assertThat(states()).containsExactly(State.UP);
    assertThat(bash("head -qc 1 " + first + " " + second)).isEqualTo("kk");
  }

  private List<State> states() {
    return davit.node().health().stream().map(MountHealth::state).toList();
  }
}
