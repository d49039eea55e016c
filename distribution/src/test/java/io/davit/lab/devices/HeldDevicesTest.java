package io.davit.lab.devices;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.MountOptions;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HeldDevicesTest extends DeviceFixture {
  private static void sign(Path device, String name) {
    bash("printf %s | dd of=%s conv=fsync,notrunc".formatted(name, device));
  }

  private static String signature(Path device) {
    return Shell.run("head", "-c", "1", device.toString()).out();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRawDeviceWithAFileSystemMountedFromItStays(boolean reader) {
    Volume a = provision("a", "raw");
    bash("mkfs.ext4 -q " + image("a"));
    davit.mount(a, first, MountOptions.defaults().withReadOnly(reader));
    Path files = folder.resolve("files");
    bash("mkdir %2$s; mount %1$s %2$s".formatted(first, files));
    try {
      assertRefused(ErrorKind.IN_USE, "mounted at " + files, () -> davit.unmount(first));
      davit.mount(a, first, MountOptions.defaults().withReadOnly(reader));
    } finally {
      bash("umount " + files);
    }
    davit.mount(provision("b", "raw"), second);
    sign(second, "b");

    assertThat(signature(first)).isEqualTo("\0");
  }

  @Test
  void aRawDeviceStaysWhileItIsOpenOrStackedOn() {
    davit.mount(provision("a", "raw"), first);
    try (Shell.Running holder = hold("sh", "-c", "exec 3<" + loopOf("a"))) {
      assertRefused(
          ErrorKind.IN_USE, "process " + holder.process().pid(), () -> davit.unmount(first));
    }
    String stacked = bash("losetup --find --show " + loopOf("a"));
    try {
      assertRefused(ErrorKind.IN_USE, stacked + " is stacked", () -> davit.unmount(first));
    } finally {
      bash("losetup --detach " + stacked);
    }
    assertThat(bash("blockdev --getsize64 " + first)).isEqualTo("335544320");
  }

  @ParameterizedTest
  @ValueSource(strings = {"raw", "ext4"})
  void aMountInAnotherNamespaceKeepsTheDevice(String kind) {
    Volume a = provision("a", kind);
    davit.mount(a, first);
    Path inside = folder.resolve("inside");
    bash((kind.equals("raw") ? "touch " : "mkdir ") + inside);

    try (Shell.Running holder =
        hold("unshare", "--mount", "sh", "-c", "mount --bind " + first + " " + inside)) {
      assertRefused(
          ErrorKind.IN_USE,
          inside + " for process " + holder.process().pid(),
          () -> davit.unmount(first));
      assertRefused(ErrorKind.IN_USE, inside.toString(), () -> davit.delete(a));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"raw", "ext4"})
  void aNamespaceThatOnlyCopiedTheMountsKeepsNothing(String kind) {
    davit.mount(provision("a", kind), first);

    try (Shell.Running bystander = hold("unshare", "--mount", "sh", "-c", "true")) {
      davit.unmount(first);
      assertThat(bystander.process().isAlive()).isTrue();
      assertThat(loopOf("a")).isEmpty();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"ext4", "xfs"})
  void aLazilyUnmountedFileSystemIsInUseUntilItsFileIsClosed(String type) {
    Volume a = provision("a", type);
    davit.mount(a, first);
    try (Shell.Running holder = hold("sh", "-c", "exec 3>" + first + "/file; printf kept >&3")) {
      bash("umount -l " + first);
      String process = "process " + holder.process().pid();

      assertRefused(ErrorKind.IN_USE, process, () -> davit.unmount(first));
      assertRefused(ErrorKind.IN_USE, process, () -> davit.mount(a, first));
      assertRefused(ErrorKind.IN_USE, process, () -> davit.delete(a));
    }
    davit.mount(a, first);
    assertThat(first.resolve("file")).hasContent("kept");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTargetWhoseDeviceWasDetachedByHandNeverShowsAnotherVolume(boolean reader) {
    Volume a = provision("a", "raw");
    sign(image("a"), "a");
    MountOptions options = MountOptions.defaults().withReadOnly(reader);
    davit.mount(a, first, options);
    bash("losetup --detach " + (reader ? bash("losetup -nO NAME -j " + loopOf("a")) : loopOf("a")));
    davit.mount(provision("b", "raw"), second);
    sign(second, "b");

    assertThat(signature(first)).isNotEqualTo("b");
    assertThat(davit.node().usage("local", a.handle(), first).problem()).isPresent();
    davit.mount(a, first, options);
    assertThat(signature(first) + signature(second)).isEqualTo("ab");
  }

  @Test
  void aCheckThatOutlivedItsProcessMakesTheVolumeBusy() {
    Volume a = provision("a", "ext4");
    davit.mount(a, first);
    bash(
        "umount %s %s; cp /bin/sleep %s/e2fsck"
            .formatted(first, davit.node().staged().get(0).stagingPath(), folder));

    try (Shell.Running check =
        Shell.start(List.of("sh", "-c", "exec " + folder + "/e2fsck 600 <" + loopOf("a")), "")) {
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> check.process().info().command().orElse("").endsWith("e2fsck"));
      assertRefused(ErrorKind.BUSY, "(e2fsck) is still working", () -> davit.mount(a, first));
    }
  }
}
