package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.audit.Audit;
import io.davit.core.internal.audit.CatalogInventory;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LostCatalogTest extends CatalogFixture {
  private static final String LOCAL = storageClass("fast", "").replace("memory", "local");

  enum Loss {
    CUT,
    REMOVED,
    EMPTY_DATABASE,
    EMPTY_CATALOG,
    EMPTY_OLD_CATALOG
  }

  private Path file() {
    return home().resolve("catalog.db");
  }

  private Path mark() {
    return home().resolve("expected");
  }

  private void lose(Loss how) throws IOException, SQLException {
    close();
    Files.delete(file());
    switch (how) {
      case CUT -> Files.createFile(file());
      case REMOVED -> {}
      case EMPTY_DATABASE -> CatalogSamples.run(file(), "VACUUM");
      case EMPTY_OLD_CATALOG -> CatalogSamples.writeEmptyOld(file());
      case EMPTY_CATALOG -> {
        try (Catalog other = new Catalog(folder.resolve("other"))) {
          other.atomically(() -> {});
        }
        Files.copy(folder.resolve("other/catalog.db"), file());
      }
    }
    open();
  }

  private void assertEveryCallPointsAtTheRestoreSteps() {
    long size = file().toFile().length();
    List<ThrowingCallable> calls =
        List.of(
            claims::list,
            claims::diagnose,
            () -> apply(LOCAL, claim("a", "1Gi")),
            () -> claims.mount(ref("a"), folder.resolve("again"), MountOptions.defaults()),
            () -> claims.deleteClaim(ref("a")),
            () -> Audit.run(claims.runtime(), new CatalogInventory(catalog, claims.runtime())));
    calls.forEach(
        call -> assertThatThrownBy(call).hasMessageContaining("\"Restore\" in docs/catalog.md"));
    assertThat(file().toFile().length()).as("the file, left alone").isEqualTo(size);
  }

  @ParameterizedTest
  @EnumSource
  void aLossIsAnErrorUntilTheOwnerStartsAfresh(Loss how) throws Exception {
    bind(growable("fast"), claim("a", "1Gi"));
    lose(how);

    assertEveryCallPointsAtTheRestoreSteps();

    Files.writeString(mark(), "");
    bind(growable("fast"), claim("a", "1Gi"));
    lose(how);
    assertEveryCallPointsAtTheRestoreSteps();
  }

  @ParameterizedTest
  @EnumSource(names = "EMPTY_OLD_CATALOG", mode = EnumSource.Mode.EXCLUDE)
  void aHomeWithoutAMarkIsKnownByItsLocalVolumes(Loss how) throws Exception {
    bind(LOCAL, claim("a", "1Gi"));
    Files.deleteIfExists(mark());
    lose(how);

    assertEveryCallPointsAtTheRestoreSteps();
    assertThat(PrivateFiles.list(home().resolve("plugins/local/volumes"))).hasSize(1);
  }

  @Test
  void aHomeWithoutAMarkIsKnownByItsMounts() throws Exception {
    bind(LOCAL, claim("a", "1Gi"));
    claims.mount(ref("a"), folder.resolve("target"), MountOptions.defaults());
    Files.deleteIfExists(mark());
    lose(Loss.EMPTY_OLD_CATALOG);

    assertEveryCallPointsAtTheRestoreSteps();
    claims.runtime().unmount(folder.resolve("target"));
  }

  @Test
  void aProcessThatHasItOpenNoticesToo() throws IOException {
    bind(growable("fast"), claim("a", "1Gi"));
    Files.delete(file());

    assertEveryCallPointsAtTheRestoreSteps();
  }

  @Test
  void aCatalogWhoseVolumesWereAllDeletedIsNotLost() {
    bind(growable("fast"), claim("a", "1Gi"));
    claims.deleteClaim(ref("a"));
    claims.deleteClass("fast");
    restart();

    assertThat(claims.list()).isEmpty();
  }

  @Test
  void aKillDuringTheFirstCreationIsNoLoss() throws IOException {
    claims.runtime().installationId();
    Files.createFile(file());

    bind(growable("fast"), claim("a", "1Gi"));
  }

  @Test
  void volumesThatWereMadeWithoutACatalogAreNoTraceOfOne() throws IOException {
    String name = "pvc-embedded";
    try (Davit embedded = builder().build()) {
      embedded.mount(
          embedded.provision(VolumeSpec.builder(name, "local").build()), folder.resolve("target"));
    }
    assertThat(claims.list()).isEmpty();

    Files.deleteIfExists(mark());
    assertThat(claims.list()).isEmpty();
    bind(LOCAL, claim("a", "1Gi"));
  }
}
