package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A process was killed while the reserve was its log. */
class DiskReserveTest {
  @TempDir Path home;
  private Path reserve;

  @BeforeEach
  void leaveFrames() throws IOException {
    try (Catalog catalog = new Catalog(home)) {
      catalog.atomically(() -> {});
    }
    reserve = home.resolve("catalog.db-reserve");
    Files.writeString(reserve, "a Secret ".repeat(1000), StandardOpenOption.WRITE);
  }

  private boolean isBlank() throws IOException {
    return Files.readString(reserve).chars().allMatch(each -> each == 0);
  }

  @Test
  void theNextOpenWipesIt() throws IOException {
    try (Catalog catalog = new Catalog(home)) {
      assertThat(catalog.volumes()).isEmpty();
      assertThat(isBlank()).isTrue();
    }
  }

  @Test
  void oneThatIsStillTheLogIsWipedOnlyAfterTheLogHasGone() throws IOException {
    Files.createLink(home.resolve("catalog.db-wal"), reserve);

    try (Catalog catalog = new Catalog(home)) {
      assertThat(catalog.volumes()).isEmpty();
      assertThat(isBlank()).isFalse();
    }

    assertThat(isBlank()).isTrue();
  }
}
