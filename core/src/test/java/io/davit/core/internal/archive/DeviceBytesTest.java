package io.davit.core.internal.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.OptionalLong;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A file stands for the device. */
class DeviceBytesTest {
  private static final int MIB = 1 << 20;
  private static final int SIZE = 3 * MIB;

  private Path file;
  private DeviceBytes device;

  @BeforeEach
  void makeBlankDevice(@TempDir Path folder) throws IOException {
    file = Files.write(folder.resolve("device"), new byte[SIZE]);
    device = new DeviceBytes(file, OptionalLong.empty());
  }

  private static byte[] noise(int length) {
    byte[] bytes = new byte[length];
    new Random(7).nextBytes(bytes);
    return bytes;
  }

  @Test
  void bytesComeBackAsTheyWent() throws IOException {
    byte[] bytes = noise(SIZE);
    Arrays.fill(bytes, MIB + 5, 2 * MIB, (byte) 0);
    device.readFrom(new ByteArrayInputStream(bytes));
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    device.writeTo(out);
    assertThat(out.toByteArray()).isEqualTo(bytes);
  }

  @Test
  void oneByteAnywhereIsNotBlank() throws IOException {
    assertThat(device.isEmpty()).isTrue();
    byte[] bytes = new byte[SIZE];
    bytes[SIZE / 2 + 17] = 1;
    Files.write(file, bytes);
    assertThat(device.isEmpty()).isFalse();

    device.erase();
    assertThat(file).hasBinaryContent(new byte[SIZE]);
  }

  @Test
  void aShortStreamFailsAndLeavesNoSignatureUnlessItsLengthIsGiven() throws IOException {
    byte[] bytes = noise(2 * MIB);
    assertThatThrownBy(() -> device.readFrom(new ByteArrayInputStream(bytes)))
        .hasMessageContaining("cut short");
    assertThat(Files.readAllBytes(file)).startsWith(new byte[MIB]);

    new DeviceBytes(file, OptionalLong.of(2 * MIB)).readFrom(new ByteArrayInputStream(bytes));
    assertThat(file).hasBinaryContent(Arrays.copyOf(bytes, SIZE));
  }

  @Test
  void aLongStreamIsRefused() {
    assertThatThrownBy(() -> device.readFrom(new ByteArrayInputStream(noise(SIZE + 1))))
        .hasMessageContaining("does not fit");
    assertThatThrownBy(
            () ->
                new DeviceBytes(file, OptionalLong.of(MIB))
                    .readFrom(new ByteArrayInputStream(noise(MIB + 1))))
        .hasMessageContaining("longer than");
    assertThat(file).hasSize(SIZE);
  }
}
