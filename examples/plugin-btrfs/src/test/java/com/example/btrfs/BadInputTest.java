package com.example.btrfs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is refused before btrfs is asked to do anything, and so needs no root. */
class BadInputTest {
  @ParameterizedTest
  @CsvSource({
    "v1:0123456789ab-data, /no/such/folder, UNAVAILABLE, cannot read",
    "v1:0123456789ab-data, /proc, UNAVAILABLE, not a directory on btrfs",
    "v1:0123456789ab-data, --help, INVALID, not an absolute path",
    "v1:0123456789ab-data/../home, /proc, INVALID, not a handle",
    "v1:home, /proc, INVALID, not a handle"
  })
  void deleteIsRefused(String handle, String root, ErrorKind kind, String why, @TempDir Path home) {
    Volume volume =
        Volume.builder("btrfs")
            .handle(handle)
            .attribute("root", root)
            .attribute("pool", "1")
            .build();

    try (Davit davit = Davit.builder().home(home).plugin(BtrfsPlugin.class).build()) {
      assertThatThrownBy(() -> davit.delete(volume))
          .hasMessageContaining(why)
          .isInstanceOfSatisfying(
              StorageException.class, e -> assertThat(e.kind()).isEqualTo(kind));
    }
  }
}
