package io.davit.core.internal.host;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.host.LoopDevices;
import io.davit.testkit.FakeNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SystemLoopDevicesTest {
  private final FakeNode node = new FakeNode();
  private final LoopDevices loops =
      new SystemLoopDevices(node.commands(), new CurrentCall(Duration.ofMinutes(1)));
  @TempDir Path scratch;
  private Path image;

  @BeforeEach
  void createImage() throws IOException {
    image = Files.write(scratch.resolve("disk.img"), new byte[4096]);
  }

  @Test
  void attachingAndDetachingCanBeRepeated() {
    Path device = loops.attach(image);
    assertThat(loops.attach(image)).isEqualTo(device);
    assertThat(loops.devicesOn(image)).containsExactly(device);

    loops.detachAll(image);
    loops.detachAll(image);
    loops.detachIfOn(device, image);

    assertThat(loops.devicesOn(image)).isEmpty();
  }

  @Test
  void anothersReadOnlyDeviceIsNeitherUsedNorDetached() {
    Path theirs = Losetup.attach(node.commands(), image, "--read-only");

    assertFails(ErrorKind.IN_USE, () -> loops.attach(image))
        .hasMessageContaining(theirs.toString());
    loops.detachAll(image);

    assertThat(loops.devicesOn(image)).containsExactly(theirs);
  }

  @Test
  void aDeviceThatShowsAnotherFileStays() {
    Path device = loops.attach(image);

    loops.detachIfOn(device, scratch.resolve("disk"));

    assertThat(loops.devicesOn(image)).containsExactly(device);
  }

  @Test
  void anEmptyPathDoesNotStandForEveryFile() {
    Path device = loops.attach(image);

    assertFails(ErrorKind.INVALID, () -> loops.detachIfOn(device, Path.of("")));

    assertThat(loops.devicesOn(image)).containsExactly(device);
  }

  @Test
  void aRemovedFileIsRecognizedThroughALinkToItsFolder() throws IOException {
    Path device = loops.attach(image.toRealPath());
    Path alias = Files.createSymbolicLink(scratch.resolve("alias"), scratch);
    Files.delete(image);

    loops.detachIfOn(device, alias.resolve("disk.img"));

    assertThat(node.devices()).doesNotContainKey(device);
  }

  @Test
  void aDeviceIsDetachedAfterItsFileHasGone() throws IOException {
    Path device = loops.attach(image);
    Files.delete(image);

    loops.detachIfOn(device, scratch);

    assertThat(node.devices()).doesNotContainKey(device);
  }
}
