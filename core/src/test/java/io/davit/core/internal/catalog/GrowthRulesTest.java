package io.davit.core.internal.catalog;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import org.junit.jupiter.api.Test;

/** The catalog follows the same rules of growth as the controller, whoever asks. */
class GrowthRulesTest extends CatalogFixture {
  @Test
  void aCsiClientNeedsTheClassesLeaveAndKeepsTheClaimTrue() {
    String name = bind(storageClass("fast", ""), claim("a", "1Gi"));
    try (CatalogVolumes volumes = CatalogVolumes.open(builder())) {
      assertFails(
              ErrorKind.UNSUPPORTED, () -> volumes.expand(volumes.runtime(), name, 2 * Sizes.GIB))
          .hasMessageContaining("allowVolumeExpansion");
      assertThat(backEnd.sizes).containsEntry(name, Sizes.GIB);

      apply(growable("fast"));
      volumes.expand(volumes.runtime(), name, 2 * Sizes.GIB);

      assertThat(stored("a").capacity()).isEqualTo("2Gi");
      assertThat(stored("a").request()).isEqualTo("2Gi");
    }
  }

  @Test
  void aHandWrittenVolumeGrowsIfItsClassAllowsIt() {
    bind(
        growable("fast"),
        volume("theirs", "1Gi", "storageClassName: fast").replace("local.davit.io", "memory"),
        claim("a", "1Gi"));

    assertThat(claims.expand(ref("a"), 2 * Sizes.GIB)).isEqualTo(2 * Sizes.GIB);

    assertThat(backEnd.sizes).containsEntry("theirs", 2 * Sizes.GIB);
  }

  @Test
  void aGrowthThatFailedIsNotLeftUnfinished() {
    bind(growable("fast"), claim("a", "1Gi"));
    backEnd.fail("expand", ErrorKind.FAILED);

    assertFails(ErrorKind.FAILED, () -> claims.expand(ref("a"), 2 * Sizes.GIB));

    assertThat(claims.diagnose()).noneMatch(line -> line.contains("unfinished"));
  }
}
