package io.davit.core.internal.audit;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Snapshot;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.ShelfPlugin;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Finding;
import io.davit.core.internal.catalog.Catalog;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotAuditTest extends AlbumFixture {
  @Test
  void findsLeakedLostAndHalfMadeSnapshots() {
    take("kept");
    album.snapshots.remove(nameOnBackEnd(take("lost")));
    album.snapshots.put(nameOnBackEnd(take("cut")), false);
    album.snapshots.put("leaked", true);
    album.snapshots.put("stump", false);

    AuditReport report = audit();

    assertThat(lines(report))
        .containsExactly(
            "missing snapshot cut: its back end does not have it whole: half of it is there",
            "missing snapshot lost: its back end does not have it",
            "unreferenced snapshot leaked: nothing refers to it; found through class fast",
            "unreferenced snapshot stump: nothing refers to it; found through class fast; it is damaged: half of it is there");
    assertThat(report.findings()).allMatch(Finding::isAboutSnapshots);
    assertThat(report.confirmed()).isEqualTo(1);
    assertThat(report.confirmedSnapshots()).isEqualTo(1);
  }

  @Test
  void anUnfinishedSnapshotIsNoLeakAndHidesNoOther() {
    album.stalls = true;
    assertFails(ErrorKind.UNAVAILABLE, () -> take("slow"));
    assertThat(lines(audit()))
        .singleElement()
        .asString()
        .startsWith("undecided")
        .contains("snapshot slow");
    assertThat(audit().isClean()).isTrue();

    album.snapshots.put("leaked", true);
    assertThat(lines(audit()).get(0)).startsWith("unreferenced snapshot leaked");
  }

  @Test
  void aSnapshotWhoseDeleteWasCutShortIsNotLost() {
    Snapshot old = take("old");
    album.stalls = true;
    assertFails(ErrorKind.UNAVAILABLE, () -> runtime.snapshots().delete(old));

    assertThat(album.snapshots).isEmpty();
    assertThat(lines(audit())).isEmpty();
  }

  @Test
  void snapshotsThatComeAndGoMeanwhileAreNeitherLeakedNorLost() {
    Snapshot old = take("old");
    CatalogInventory records = new CatalogInventory(catalog(), runtime);
    AtomicInteger readings = new AtomicInteger();

    AuditReport report =
        Audit.run(
            runtime,
            () -> {
              Inventory inventory = records.get();
              if (readings.getAndIncrement() == 0) {
                runtime.snapshots().delete(old);
                take("new");
              }
              return inventory;
            });

    assertThat(lines(report)).isEmpty();
  }

  @Test
  void aBackEndThatWillNotTellOfItsSnapshotsIsNotClean() {
    take("nightly");
    album.beforeSnapshotQuestion =
        () -> {
          throw ErrorKind.DENIED.error("not with this key");
        };

    assertThat(lines(audit()))
        .satisfiesExactly(
            line -> assertThat(line).startsWith("unreachable class fast: its snapshots were not"),
            line -> assertThat(line).startsWith("unreachable snapshot nightly"));
  }

  @Test
  void anUnreadableRecordMakesNoLeak() throws IOException {
    take("nightly");
    Files.writeString(home.resolve("snapshots").toFile().listFiles()[0].toPath(), "{");

    assertThat(audit().findings())
        .map(Finding::verdict)
        .containsExactly(Finding.Verdict.UNREACHABLE, Finding.Verdict.UNDECIDED);
  }

  @Test
  void aPluginThatCannotListItsSnapshotsIsUnchecked(@TempDir Path other) {
    ShelfPlugin.Shelf shelf = new ShelfPlugin.Shelf(ShelfPlugin.Flaw.NONE);
    try (Claims blind = Claims.open(shelf.install(Davit.builder().home(other)))) {
      Volume source = blind.unclaimed().provision(VolumeSpec.builder("a", "shelf").build());
      blind.runtime().snapshots().take(source, "nightly");

      AuditReport report = blind.diagnostics().audit();

      assertThat(report.findings())
          .filteredOn(Finding::isAboutSnapshots)
          .map(one -> one.verdict() + " " + one.name())
          .containsExactly("unchecked plugin shelf", "unchecked snapshot nightly");
      assertThat(report.confirmedSnapshots()).isZero();
    }
  }

  private Snapshot take(String name) {
    return runtime.snapshots().take(data, name);
  }

  private AuditReport audit() {
    return claims.diagnostics().audit();
  }

  private Catalog catalog() {
    return ((HomeDiagnostics) claims.diagnostics()).volumes().catalog();
  }

  private static String nameOnBackEnd(Snapshot snapshot) {
    return snapshot.handle().substring("s1:".length());
  }

  private static List<String> lines(AuditReport report) {
    return report.findings().stream()
        .map(one -> one.verdict() + " " + one.name() + ": " + one.detail())
        .toList();
  }
}
