package io.davit.lab.devices;

import static io.davit.lab.support.Shell.bash;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.VolumeSpec;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RealDevicesTest {
  private static final MountOptions READ_ONLY = MountOptions.defaults().withReadOnly(true);

  @TempDir Path folder;
  private Davit davit;
  private Volume volume;
  private Path first;
  private Path second;
  private Path image;

  @BeforeEach
  void start() {
    davit = Davit.builder().home(folder.resolve("home")).build();
    first = folder.resolve("first");
    second = folder.resolve("second one");
    image = folder.resolve("home/plugins/local/volumes/a/disk.img");
  }

  @AfterEach
  void nothingIsLeft() {
    try (Davit closed = davit) {
      closed.unmount(first);
      closed.unmount(second);
      closed.delete(volume);
    }
    assertThat(bash("findmnt -rn; losetup -l")).doesNotContain(folder.toString());
  }

  private void provision(UnaryOperator<VolumeSpec.Builder> kind) {
    volume = davit.provision(kind.apply(VolumeSpec.builder("a", "local").size("320Mi")).build());
  }

  private long totalBytes(Path target) {
    return davit.node().usage("local", volume.handle(), target).totalBytes();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "mkfs.xfs -q IMAGE|holds xfs",
        "mkswap IMAGE|holds swap",
        "dd if=<(printf '\\125\\252') of=IMAGE bs=1 seek=510 conv=notrunc|left as it is",
        "dd if=<(echo data) of=IMAGE bs=1M seek=319 conv=notrunc|unknown kind"
      })
  void aDiskThatHoldsSomethingElseIsLeftByteForByte(String fill, String message) {
    provision(spec -> spec.fsType("ext4"));
    bash(fill.replace("IMAGE", image.toString()));
    String before = bash("cksum " + image);

    assertThatThrownBy(() -> davit.mount(volume, first)).hasMessageContaining(message);

    assertThat(bash("cksum " + image)).isEqualTo(before);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ext4", "xfs"})
  void aFileSystemGrowsAtTheNextMountAndKeepsItsData(String type) throws IOException {
    provision(spec -> spec.fsType(type));
    davit.mount(volume, first);
    Files.writeString(first.resolve("proof"), "kept");
    davit.unmount(first);

    davit.expand(volume, Sizes.GIB);
    davit.mount(volume, first);

    assertThat(totalBytes(first)).isGreaterThan(900 * Sizes.MIB);
    assertThat(first.resolve("proof")).hasContent("kept");
  }

  @Test
  void aReaderOfARawDeviceCannotWriteAndSeesItGrow() {
    provision(spec -> spec.volumeMode(VolumeMode.BLOCK));
    davit.mount(volume, first);
    davit.mount(volume, second, READ_ONLY);
    bash("echo written | dd conv=fsync,notrunc of=" + first);

    assertThat(
            Shell.run("dd", "if=/dev/zero", "of=" + second, "count=1", "conv=fsync,notrunc").exit())
        .isNotZero();
    assertThat(bash("head -c 7 '" + second + "'")).isEqualTo("written");
    davit.expand(volume, Sizes.GIB);
    assertThat(davit.node().expand("local", volume.handle()))
        .isEqualTo(Sizes.GIB)
        .isEqualTo(totalBytes(second));
  }

  @Test
  void aReaderStaysReadOnlyWhenAWriterJoins() throws IOException {
    provision(spec -> spec.fsType("ext4"));
    davit.mount(volume, first);
    davit.unmount(first);
    davit.mount(volume, second, READ_ONLY);

    davit.mount(volume, first, MountOptions.defaults().withFsGroup(4242));
    Files.writeString(first.resolve("proof"), "kept");

    assertThat(Files.getAttribute(second.resolve("proof"), "unix:gid")).isEqualTo(4242);
    assertThatThrownBy(() -> Files.writeString(second.resolve("other"), ""))
        .hasMessageContaining("Read-only");
  }

  @Test
  void aFileSystemThatHasShutDownIsReportedAndRepaired() throws IOException {
    provision(spec -> spec.fsType("xfs"));
    davit.mount(volume, first);
    Files.writeString(first.resolve("proof"), "kept");
    bash("xfs_io -x -c syncfs -c shutdown " + first);
    assertThat(davit.node().usage("local", volume.handle(), first).problem()).isPresent();

    davit.mount(volume, first);

    assertThat(first.resolve("proof")).hasContent("kept");
  }

  @Test
  void aLoopDeviceIsReleasedEvenIfItsImageHasGone() throws IOException {
    provision(spec -> spec.fsType("ext4"));
    davit.mount(volume, first);
    Files.delete(image);

    davit.unmount(first);

    assertThat(bash("losetup -l")).doesNotContain(image.toString());
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anXfsIsMadeAgainOnlyIfOurMkfsWasCutShort(boolean cutShort) throws IOException {
    provision(spec -> spec.fsType("xfs"));
    davit.mount(volume, first);
    Files.writeString(first.resolve("proof"), "kept");
    davit.unmount(first);
    bash(
        "for marker in %s/formatted/local/*; do echo formatting >$marker; done"
            .formatted(davit.home()));
    bash("printf '\\%d' | dd of=%s bs=1 seek=126 conv=notrunc".formatted(cutShort ? 1 : 0, image));

    davit.mount(volume, first);

    assertThat(Files.exists(first.resolve("proof"))).isEqualTo(!cutShort);
  }

  @Test
  void aBusyTargetIsNotUnmounted() throws IOException {
    provision(spec -> spec);
    davit.mount(volume, first);

    try (OutputStream open = Files.newOutputStream(first.resolve("open"))) {
      assertThatThrownBy(() -> davit.unmount(first)).hasMessageContaining("is busy");
      open.write(1);
    }
  }

  @Test
  void aDirectoryThatSomeoneHasBoundIsNotDeleted() {
    provision(spec -> spec);
    bash("mkdir %1$s; mount --bind %2$s %1$s".formatted(first, image.resolveSibling("data")));

    assertThatThrownBy(() -> davit.delete(volume))
        .hasMessageContaining("in use by the mount at " + first);

    bash("umount " + first);
  }

  @ParameterizedTest
  @EnumSource(VolumeMode.class)
  void aDeviceIsReleasedWithItsRecordsLost(VolumeMode mode) {
    provision(spec -> spec.fsType("ext4").volumeMode(mode));
    davit.mount(volume, first);
    bash("rm -r %1$s/node %1$s/targets".formatted(davit.home()));

    davit.unmount(first);

    assertThat(bash("losetup -j " + image)).isEmpty();
  }

  @Test
  void aReaderOfARawDeviceDoesNotGetAnothersWritableLoop() {
    provision(spec -> spec.volumeMode(VolumeMode.BLOCK));
    davit.mount(volume, first);
    // As kubelet locks a device.
    String lock = bash("losetup --find --show " + first);
    try {
      davit.mount(volume, second, READ_ONLY);
      assertThat(bash("blockdev --getro '" + second + "'")).isEqualTo("1");
    } finally {
      bash("losetup --detach " + lock);
    }
  }

  @Test
  void aStagedFileSystemIsNotTakenForAnother() {
    provision(spec -> spec.fsType("ext4"));
    davit.mount(volume, first);

    assertThatThrownBy(() -> davit.mount(volume.toBuilder().fsType("xfs").build(), second))
        .hasMessageContaining("already staged as ext4, not xfs");
  }
}
