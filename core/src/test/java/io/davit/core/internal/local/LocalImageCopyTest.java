package io.davit.core.internal.local;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ListedVolume;
import io.davit.api.Sizes;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.CommandResult;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeDisk;
import io.davit.testkit.FakeNode;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Snapshots and clones of images, on a fake node. The lab has the real loop devices. */
class LocalImageCopyTest {
  @TempDir Path scratch;
  private final FakeNode node = new FakeNode();
  private Davit davit;
  private Volume source;
  private Path volumes;
  private Path target;

  @BeforeEach
  void start() {
    davit = node.install(Davit.builder().home(scratch.resolve("home"))).build();
    source = davit.provision(spec("a").parameter("fsType", "ext4").build());
    volumes = scratch.resolve("home/plugins/local/volumes");
    target = scratch.resolve("at");
  }

  @AfterEach
  void stop() {
    davit.close();
  }

  private static VolumeSpec.Builder spec(String name) {
    return VolumeSpec.builder(name, "local").size("16Mi");
  }

  private FakeDisk mountAlone(Volume volume) {
    davit.unmount(target);
    davit.mount(volume, target);
    assertThat(node.devices()).hasSize(1);
    return node.devices().values().iterator().next();
  }

  private void refuseReflinks(String cause) {
    node.program("cp", command -> CommandResult.of(command, 1, "", "cp: cannot clone: " + cause));
  }

  @Test
  void aSnapshotInUseOutlivesItsSourceAndRestoresLarger() {
    davit.mount(source, target);
    Snapshot snapshot = davit.snapshots().take(source, "s");
    davit.unmount(target);
    davit.delete(source);

    Volume copy = davit.provision(spec("b").size("32Mi").fromSnapshot(snapshot).build());
    davit.snapshots().delete(snapshot);

    assertThat(copy.fsType()).contains("ext4");
    FakeDisk disk = mountAlone(copy);
    assertThat(disk.timesFormatted()).isZero();
    assertThat(disk.fileSystemBytes()).isEqualTo(32 * Sizes.MIB);
    assertThat(volumes.toFile().list()).containsExactly("b");
  }

  @Test
  void aCloneOfABlankImageIsFormattedAndKeepsItsNode() {
    Volume copy = davit.provision(spec("b").fromVolume(source).selectedNode("n1").build());

    assertThat(copy.node()).contains("n1");
    assertThat(mountAlone(copy).timesFormatted()).isOne();
  }

  @Test
  void withoutReflinksAWriterIsRefusedAndAReaderIsNot() {
    refuseReflinks("Operation not supported");
    davit.mount(source, target);
    assertFails(ErrorKind.IN_USE, () -> davit.snapshots().take(source, "s"))
        .hasMessageContaining("mounted at " + target);
    assertThat(volumes.toFile().list()).containsExactly("a");

    davit.unmount(target);
    davit.mount(source, target, MountOptions.defaults().withReadOnly(true));
    assertThat(davit.snapshots().exists(davit.snapshots().take(source, "s"))).isTrue();
  }

  @Test
  void withoutReflinksSomebodyElsesLoopDeviceIsRefused() {
    refuseReflinks("Operation not supported");
    node.commands().check("losetup", "--find", volumes.resolve("a/disk.img").toString());

    assertFails(ErrorKind.IN_USE, () -> davit.provision(spec("b").fromVolume(source).build()))
        .hasMessageContaining("/dev/loop0");
    assertThat(volumes.toFile().list()).containsExactly("a");
  }

  @Test
  void aReflinkWithoutRoomLeavesNothing() {
    refuseReflinks("No space left on device\n");

    assertFails(ErrorKind.NO_ROOM, () -> davit.snapshots().take(source, "s"))
        .hasMessageContaining("No space left");
    assertThat(volumes.toFile().list()).containsExactly("a");
  }

  @Test
  void snapshotsAndVolumesAreListedApart() {
    Snapshot snapshot = davit.snapshots().take(source, "s");
    VolumeSpec any = spec("any").build();

    assertThat(davit.list(any)).extracting(ListedVolume::handle).containsExactly("v1:a");
    assertThat(davit.snapshots().listOnBackEnd(any))
        .extracting(ListedVolume::handle)
        .containsExactly(snapshot.handle());
    Snapshot found = davit.snapshots().findOnBackEnd(any, snapshot.handle()).orElseThrow();
    assertThat(found.takenAt()).isEqualTo(snapshot.takenAt());
    assertThat(found.source().handle()).isEqualTo(source.handle());
    assertThat(found.source().fsType()).contains("ext4");
    assertThat(davit.exists(davit.provision(spec("b").fromSnapshot(found).build()))).isTrue();
  }

  @Test
  void noHandleReachesTheOtherKind() {
    Snapshot snapshot = davit.snapshots().take(source, "s");
    Volume other = source.toBuilder().handle("v1:other").build();

    for (String handle : new String[] {"v1:a", "v1:snapshot:../a", "v1:snapshot:", "a"}) {
      Snapshot forged = Snapshot.builder(handle, other, snapshot.takenAt()).build();
      assertFails(ErrorKind.INVALID, () -> davit.snapshots().delete(forged));
      assertThat(davit.snapshots().findOnBackEnd(spec("any").build(), handle)).isEmpty();
    }
    String folder = snapshot.handle().replace("v1:snapshot:", "v1:.snapshot-");
    for (String handle : new String[] {snapshot.handle(), folder}) {
      Volume forged = source.toBuilder().name("forged").handle(handle).build();
      assertFails(ErrorKind.NOT_FOUND, () -> davit.delete(forged));
    }
    assertThat(davit.exists(source)).isTrue();
    assertThat(davit.snapshots().exists(snapshot)).isTrue();
  }

  @Test
  void aSourceThatIsDescribedWronglyIsRefused() {
    Volume asRaw = source.toBuilder().volumeMode(VolumeMode.BLOCK).build();
    VolumeSpec raw = spec("b").volumeMode(VolumeMode.BLOCK).fromVolume(asRaw).build();
    VolumeSpec xfs = spec("b").parameter("fsType", "xfs").fromVolume(source).build();

    assertFails(ErrorKind.INVALID, () -> davit.provision(raw)).hasMessageContaining("ext4");
    assertFails(ErrorKind.INVALID, () -> davit.provision(xfs)).hasMessageContaining("ext4");
    assertThat(volumes.toFile().list()).containsExactly("a");
  }
}
