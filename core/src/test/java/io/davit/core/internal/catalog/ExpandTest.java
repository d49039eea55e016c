package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.core.claims.InputException;
import org.junit.jupiter.api.Test;

class ExpandTest extends CatalogFixture {
  @Test
  void applyAndExpandBothGrowToTheRealSize() {
    String volume = bind(growable("fast"), claim("a", "1Gi"));

    assertThat(apply(claim("a", "2500M")).get(0).sizeBytes()).isEqualTo(3 * Sizes.GIB);
    assertThat(stored("a").requestBytes()).isEqualTo(2_500_000_000L);
    assertThat(claims.expand(ref("a"), 5 * Sizes.GIB)).isEqualTo(5 * Sizes.GIB);

    assertThat(backEnd.sizes).containsEntry(volume, 5 * Sizes.GIB);
    assertThat(stored("a").json().at("/status/capacity/storage").asText()).isEqualTo("5Gi");
    assertThatThrownBy(() -> claims.expand(ref("a"), Sizes.GIB))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("cannot shrink from 5Gi to 1Gi");
  }

  @Test
  void aRefusedSizeLeavesNoTrace() {
    bind(growable("fast"), claim("a", "2500M"));
    String before = everything();

    assertThat(problem(claim("a", "10Pi")))
        .hasMessageContainingAll("has not grown", "the most is 100Gi");

    assertThat(everything()).isEqualTo(before);
    bind(claim("a", "2500M"));
  }

  @Test
  void aLostAnswerIsReportedThenHealedEvenByTheOldManifest() {
    bind(growable("fast"), claim("a", "1Gi"));
    backEnd.fail("expand", ErrorKind.OUTCOME_UNKNOWN);
    assertThatThrownBy(() -> claims.expand(ref("a"), 4 * Sizes.GIB))
        .hasMessageContaining("planted fault");
    assertThat(claims.diagnose()).anyMatch(line -> line.endsWith("davit expand default/a 4Gi"));
    backEnd.faults.clear();

    assertThat(apply(claim("a", "1Gi")).get(0).sizeBytes()).isEqualTo(4 * Sizes.GIB);
    assertThat(claims.diagnose()).noneMatch(line -> line.contains("unfinished"));
  }

  @Test
  void aRefusedSizeDoesNotReplaceAnUnfinishedOne() {
    bind(growable("fast"), claim("a", "1Gi"));
    backEnd.fail("expand", ErrorKind.OUTCOME_UNKNOWN);
    assertThatThrownBy(() -> claims.expand(ref("a"), 4 * Sizes.GIB))
        .hasMessageContaining("planted");
    backEnd.faults.clear();
    String before = everything();

    assertThat(problem(claim("a", "10Pi"))).hasMessageContaining("the most is 100Gi");

    assertThat(everything()).isEqualTo(before);
  }

  @Test
  void aClassMustAllowGrowthOnlyWhileItExists() {
    bind(storageClass("fast", ""), claim("a", "1Gi"));
    assertThatThrownBy(() -> claims.expand(ref("a"), 2 * Sizes.GIB))
        .isInstanceOf(InputException.class)
        .hasMessageContaining("allowVolumeExpansion");

    claims.deleteClass("fast");

    assertThat(claims.expand(ref("a"), 2 * Sizes.GIB)).isEqualTo(2 * Sizes.GIB);
  }

  @Test
  void aVolumeFromElsewhereGrowsOnlyByBeingAppliedAgain() {
    bind(volume("theirs", "1Gi", ""), claim("a", "1Gi", ""));
    assertThatThrownBy(() -> claims.expand(ref("a"), 2 * Sizes.GIB))
        .hasMessageContaining("not provisioned here");

    bind(volume("theirs", "2Gi", ""), claim("a", "2Gi", ""));

    assertThat(stored("a").json().at("/status/capacity/storage").asText()).isEqualTo("2Gi");
    assertThatThrownBy(() -> apply(volume("theirs", "1Gi", "")))
        .hasMessageContaining("cannot shrink");
  }
}
