package io.davit.core.internal.local;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.api.host.MountCall;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The disk under the local volumes: one of their own that is away, and sparse images on it. */
class LocalDiskTest {
  private static final VolumeSpec SPEC = VolumeSpec.builder("a", "local").build();
  private static final VolumeSpec HUGE =
      VolumeSpec.builder("a", "local").size("1Ti").fsType("ext4").build();

  @TempDir Path scratch;
  private Davit davit;
  private Path volumes;
  private Path mountPoint;

  @BeforeEach
  void start() throws IOException {
    davit = Davit.builder().home(scratch.resolve("home")).privileged(false).build();
    volumes = Files.createDirectories(scratch.resolve("home/plugins/local")).resolve("volumes");
    mountPoint = scratch.resolve("mnt");
  }

  @AfterEach
  void stop() {
    davit.close();
  }

  private Volume provisionOnOwnDisk() throws IOException {
    Files.createSymbolicLink(volumes, Files.createDirectory(mountPoint));
    return davit.provision(SPEC);
  }

  private void takeDiskAway() throws IOException {
    Files.move(mountPoint, scratch.resolve("away"));
    Files.createDirectory(mountPoint);
  }

  @Test
  void anEmptyMountPointIsNotTakenForTheDisk() throws IOException {
    Volume volume = provisionOnOwnDisk();
    takeDiskAway();

    assertFails(ErrorKind.UNAVAILABLE, () -> davit.delete(volume))
        .hasMessageContaining("not mounted");
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.exists(volume));
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.list(SPEC));
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.provision(SPEC));
    assertThat(mountPoint).isEmptyDirectory();

    Files.delete(mountPoint);
    Files.move(scratch.resolve("away"), mountPoint);
    davit.delete(volume);
    davit.delete(volume);
    assertThat(mountPoint.resolve("a")).doesNotExist();
  }

  @Test
  void aDiskThatIsMountedRightOnTheFolderIsKnownToo() throws IOException {
    davit.close();
    FakeNode node = new FakeNode();
    davit = node.install(Davit.builder().home(scratch.resolve("home"))).build();
    node.mounts().mount(MountCall.of("tmpfs", "disk", Files.createDirectory(volumes)));
    Volume volume = davit.provision(SPEC);
    node.mounts().unmount(volumes);
    // The fake node's mounts hide no files.
    mountPoint = volumes;
    takeDiskAway();

    assertFails(ErrorKind.UNAVAILABLE, () -> davit.delete(volume));
  }

  @Test
  void aDiskThatIsGoneForGoodCanBeGivenUp() throws IOException {
    Volume volume = provisionOnOwnDisk();
    takeDiskAway();
    Path note = volumes.resolveSibling("own-disk");
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.delete(volume))
        .hasMessageContaining("remove " + note);

    Files.delete(note);

    davit.delete(volume);
  }

  @Test
  void aDiskWithOlderVolumesIsKnownFromTheirNextMount() throws IOException {
    Volume volume = davit.provision(SPEC);
    assertThat(volumes.toFile().list()).containsExactly("a");
    Files.createSymbolicLink(volumes, Files.move(volumes, mountPoint));
    davit.mount(volume, scratch.resolve("at"));
    davit.unmount(scratch.resolve("at"));

    takeDiskAway();

    assertFails(ErrorKind.UNAVAILABLE, () -> davit.delete(volume));
  }

  @Test
  void aHugeImageThatACrashLeftBlankIsTakenOverWithoutBeingRead() throws IOException {
    Path image = Files.createDirectories(volumes.resolve("a")).resolve("disk.img");
    try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
      file.setLength(1L << 40);
    }

    assertThat(davit.exists(davit.withTimeout(Duration.ofSeconds(20)).provision(HUGE))).isTrue();
  }

  @Test
  void aSparseImageWithDataFarInsideIsNotTakenOver() throws IOException {
    Path image = Files.createDirectories(volumes.resolve("a")).resolve("disk.img");
    try (RandomAccessFile file = new RandomAccessFile(image.toFile(), "rw")) {
      file.seek(15 << 20);
      file.write(1);
    }

    assertFails(ErrorKind.ALREADY_EXISTS, () -> davit.provision(HUGE));
  }
}
