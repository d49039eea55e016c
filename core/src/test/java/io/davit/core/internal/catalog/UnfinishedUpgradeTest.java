package io.davit.core.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.StorageException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class UnfinishedUpgradeTest {
  @TempDir Path home;

  private Path file() {
    return home.resolve("catalog.db");
  }

  private void read() {
    try (Catalog catalog = new Catalog(home)) {
      assertThat(catalog.volumes()).isNotEmpty();
    }
  }

  @Test
  void aLossIsStillNoticedAfterAFailedMigration() throws Exception {
    CatalogSamples.writeOld(file());
    Files.createDirectories(home.resolve("plugins/local/volumes/pvc-1"));
    Files.createDirectories(home.resolve("catalog-schema-1.db/in the way"));
    assertThatThrownBy(this::read).hasMessageContaining("catalog-schema-1.db");

    Files.delete(file());

    assertThatThrownBy(this::read).hasMessageContaining(SqlErrors.RESTORE);
  }

  /** Reads, writes and reads again, and prints how each went. */
  static final class User {
    public static void main(String[] arguments) {
      try (Catalog catalog = new Catalog(Path.of(arguments[0]))) {
        System.out.println("read " + !catalog.volumes().isEmpty());
        try {
          catalog.atomically(() -> {});
        } catch (StorageException e) {
          System.out.println("refused " + e.getMessage().contains("full"));
        }
        System.out.println("read " + !catalog.volumes().isEmpty());
      }
    }
  }

  @Test
  void withSomeRoomButTooLittleForTheBackupTheOldSchemaIsRead(@TempDir Path temporary)
      throws Exception {
    CatalogSamples.writeOld(file());
    CatalogSamples.run(file(), "CREATE TABLE ballast AS SELECT zeroblob(6 << 20) AS bytes");

    // Like a quota, a limit of 4 MiB a file stops the backup and lets small writes through.
    Process user =
        new ProcessBuilder(
                "bash",
                "-c",
                "ulimit -f 4096; exec \"$@\"",
                "bash",
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Dorg.sqlite.tmpdir=" + temporary,
                "-cp",
                System.getProperty("java.class.path"),
                User.class.getName(),
                home.toString())
            .redirectErrorStream(true)
            .start();

    assertThat(new String(user.getInputStream().readAllBytes(), UTF_8))
        .contains("read true\nrefused true\nread true\n");
    assertThat(user.waitFor()).isZero();
    assertThat(CatalogSamples.ask(file(), "PRAGMA user_version")).isEqualTo("1");
    read();
    assertThat(CatalogSamples.ask(file(), "PRAGMA user_version")).isEqualTo("2");
  }
}
