package io.davit.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Arrays;
import java.util.SplittableRandom;

/**
 * Writes real bytes to volumes and reads them back, through a mount that lasts for that moment. On
 * a {@link FakeNode}, whose mounts hold no data, it does nothing.
 */
record Contents(ContractFixture test) {
  private static final int BYTES = 128 << 10;
  private static final String FILE = "a folder/deeper/the file";
  private static final FileTime WRITTEN_AT = FileTime.from(Instant.parse("2020-02-02T02:02:02Z"));

  /** Gives a volume the content that this word stands for, in place of any earlier one. */
  void write(Volume volume, String word) throws IOException {
    if (!test.mountsForReal(volume)) {
      return;
    }
    Path target = mount(volume);
    if (volume.volumeMode() == VolumeMode.BLOCK) {
      Files.write(target, bytesOf(word), StandardOpenOption.WRITE, StandardOpenOption.SYNC);
    } else {
      Files.createDirectories(target.resolve("a folder/deeper"));
      Files.createDirectories(target.resolve("empty"));
      Files.setLastModifiedTime(Files.write(target.resolve(FILE), bytesOf(word)), WRITTEN_AT);
    }
    test.davit().unmount(target);
  }

  void assertHolds(Volume volume, String word, String what) throws IOException {
    if (!test.mountsForReal(volume)) {
      return;
    }
    Path target = mount(volume);
    boolean raw = volume.volumeMode() == VolumeMode.BLOCK;
    Path file = raw ? target : target.resolve(FILE);
    assertThat(file).as("the data of %s", what).exists();
    try (InputStream in = Files.newInputStream(file)) {
      assertThat(Arrays.equals(in.readNBytes(BYTES), bytesOf(word)))
          .withFailMessage("%s does not hold what was written as \"%s\"", what, word)
          .isTrue();
    }
    if (!raw) {
      assertThat(target.resolve("empty")).as("an empty folder of %s", what).isDirectory();
      assertThat(Files.getLastModifiedTime(file))
          .as("a file's time in %s", what)
          .isEqualTo(WRITTEN_AT);
    }
    test.davit().unmount(target);
  }

  private Path mount(Volume volume) {
    Path target = test.scratch("contents");
    test.mount(volume, target);
    return target;
  }

  private static byte[] bytesOf(String word) {
    byte[] data = new byte[BYTES];
    new SplittableRandom(word.hashCode()).nextBytes(data);
    return data;
  }
}
