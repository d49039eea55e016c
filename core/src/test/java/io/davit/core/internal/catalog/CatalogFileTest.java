package io.davit.core.internal.catalog;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.Manifests;
import io.davit.core.internal.manifests.Manifest;
import io.davit.core.internal.manifests.ManifestReader;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class CatalogFileTest extends CatalogFixture {
  private Path file() {
    return home().resolve("catalog.db");
  }

  private void sql(String script) throws SQLException {
    CatalogSamples.run(file(), script);
  }

  @Test
  void readingCreatesNothingAndWritingCreatesPrivateFiles() throws IOException {
    assertThat(claims.list()).isEmpty();
    assertThat(file()).doesNotExist();

    bind(growable("fast"), claim("a", "1Gi"));

    for (String name : List.of("catalog.db", "catalog.db-wal", "catalog.db-shm")) {
      assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(home().resolve(name))))
          .isEqualTo("rw-------");
    }
  }

  @Test
  void aNewerOrForeignOrDamagedFileIsRefusedAndLeftAlone() throws Exception {
    bind(growable("fast"), claim("a", "1Gi"));
    restart();

    sql("PRAGMA user_version = 3");
    assertThatThrownBy(claims::list).hasMessageContaining("schema version 3");
    sql("PRAGMA application_id = 5");
    assertThatThrownBy(claims::list).hasMessageContaining("not a Davit catalog");
    Files.writeString(file(), "junk".repeat(500));
    assertThatThrownBy(() -> apply(growable("fast")))
        .hasMessageContaining("is damaged; restore it");
    assertThat(file()).hasContent("junk".repeat(500));
  }

  /** The limit on pages gives SQLite's own "disk full", at a later step each time. */
  @Test
  void aFullDiskAtAnyStepLosesNothing() {
    int failures = 0;
    apply(growable("fast"));
    for (int room = 0; room < 12; room++) {
      String name = "c" + room;
      String large =
          claim(name, "1Gi")
              .replace(
                  "name: " + name,
                  "name: " + name + ", annotations: {pad: " + "x".repeat(4000) + "}");
      Manifests input =
          Manifests.parse(
              large
                  + "\n---\n"
                  + storageClass("fast", "parameters: {server: " + "y".repeat(6000) + "}"));
      try (CatalogVolumes volumes = CatalogVolumes.open(builder())) {
        Database database = volumes.catalog().database;
        database.update("VACUUM");
        int pages = database.first(row -> row.getInt(1), "PRAGMA page_count").orElseThrow();
        database.first(row -> true, "PRAGMA max_page_count = " + (pages + room));
        try {
          new ApplyRun(volumes, new ClaimsListener() {})
              .run(input(large))
              .get(0)
              .problem()
              .ifPresent(
                  problem -> {
                    throw problem;
                  });
        } catch (StorageException full) {
          assertThat(full).hasMessageContaining("is full; make room");
          failures++;
        }
      }

      assertThat(claims.apply(input).get(0).problem()).isEmpty();
      assertThat(backEnd.sizes).hasSize(room + 1);
      assertThat(groupOf(name)).isEqualTo(2000 + room);
    }
    assertThat(failures).isBetween(4, 11);
    assertThat(catalog.unfinished()).isEmpty();
  }

  private static List<Manifest> input(String text) {
    ManifestReader reader = new ManifestReader("default");
    reader.read("input", new ByteArrayInputStream(text.getBytes(UTF_8)));
    return reader.manifests();
  }

  @Test
  void aBackupTakenWhileOpenRestores() throws Exception {
    bind(growable("fast"), claim("a", "1Gi"));
    Path backup = folder.resolve("backup.db");
    sql("VACUUM INTO '" + backup + "'");
    String before = everything();
    close();
    Files.writeString(file(), "lost");

    Files.copy(backup, file(), StandardCopyOption.REPLACE_EXISTING);
    open();

    assertThat(everything()).isEqualTo(before);
    bind(claim("b", "1Gi"));
    assertThat(groupOf("b")).isEqualTo(2001);
    claims.deleteClaim(ref("a"));
    assertThat(backEnd.sizes).hasSize(1);
  }

  @Test
  void theFirstReleasesCatalogStillWorks() throws Exception {
    CatalogSamples.writeOld(file());
    String owned = stored("bound").volumeName().orElseThrow();
    backEnd.sizes.put(owned, Sizes.GIB);

    assertThat(new CatalogStore(catalog).findSecret(ref("token")).orElseThrow().get("key").reveal())
        .isEqualTo("sample");
    assertThat(new CatalogStore(catalog).findAddresses(ref("servers")))
        .contains(List.of("127.0.0.2"));
    assertThat(catalog.storageClass("fast").orElseThrow().parameters())
        .containsEntry("key", "inline-sample");
    String finished = bind(claim("begun", "1Gi"));
    assertThat(backEnd.recalled).containsKey(finished);
    assertThat(bind(claim("picky", "1Gi", "selector: {matchLabels: {tier: gold}}")))
        .isEqualTo("free");
    assertThat(bind(claim("expected", "1Gi", ""))).isEqualTo("reserved");
    bind(claim("new", "1Gi"));
    assertThat(Stream.of("bound", "begun", "new").map(this::groupOf))
        .containsExactly(2000, 2001, 2002);
    assertThat(claims.expand(ref("bound"), 2 * Sizes.GIB)).isEqualTo(2 * Sizes.GIB);
    claims.deleteClaim(ref("bound"));
    assertThat(backEnd.sizes).doesNotContainKey(owned);
  }
}
