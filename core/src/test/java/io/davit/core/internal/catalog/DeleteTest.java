package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.core.MountOptions;
import io.davit.core.claims.ClaimResult;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.objects.StorageObject;
import io.davit.core.internal.objects.VolumeObject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DeleteTest extends CatalogFixture {
  @Test
  void aVolumeIsDeletedAfterItsClassHasGone() {
    bind(growable("fast"), claim("a", "1Gi"));
    bind(
        claim("beta", "1Gi", "")
            .replace(
                "name: beta",
                "name: beta, annotations: {" + StorageObject.CLASS_ANNOTATION + ": fast}"));
    assertThat(backEnd.sizes).hasSize(2);

    claims.deleteClass("fast");
    claims.deleteClaim(ref("a"));
    claims.deleteClaim(ref("beta"));
    claims.deleteClaim(ref("beta"));

    assertThat(backEnd.sizes).isEmpty();
    assertThat(everything()).isEmpty();
  }

  @Test
  void aGroupIdIsFreeOnlyWhenItsVolumeIsGone() {
    apply(storageClass("fast", "parameters: {lastId: 2002}"), claim("a", "1Gi"), claim("b", "1Gi"));
    restart();

    List<CompletableFuture<ClaimResult>> racing =
        Stream.of("c", "d")
            .map(
                name ->
                    CompletableFuture.supplyAsync(
                        () -> apply(claim(name, "1Gi")).get(0), work -> new Thread(work).start()))
            .toList();
    assertThat(racing.stream().map(CompletableFuture::join))
        .satisfiesExactlyInAnyOrder(
            winner ->
                assertThat(winner.volumeName().map(name -> storedVolume(name).groupId()))
                    .contains(OptionalInt.of(2002)),
            loser -> assertThat(loser.problem().toString()).contains("range used up"));

    backEnd.fail("delete", ErrorKind.FAILED);
    assertThatThrownBy(() -> claims.deleteClaim(ref("a"))).hasMessageContaining("run this again");
    assertThat(problem(claim("e", "1Gi"))).hasMessageContaining("range used up");
    assertThat(catalog.volumes())
        .extracting(VolumeObject::phase)
        .containsExactlyInAnyOrder("Failed", "Bound", "Bound");

    backEnd.faults.clear();
    claims.deleteClaim(ref("a"));
    bind(claim("e", "1Gi"));
    assertThat(groupOf("e")).isEqualTo(2000);
  }

  @Test
  void aRetainedVolumeWaitsUntilItsClaimRefIsCleared() {
    String name = bind(storageClass("fast", "reclaimPolicy: Retain"), claim("a", "1Gi"));
    claims.deleteClaim(ref("a"));
    String exported = export(Key.volume(name));
    apply(exported);
    assertThat(storedVolume(name).phase()).isEqualTo("Released");
    assertThat(bind(claim("a", "1Gi"))).isNotEqualTo(name);

    assertThat(bind(exported.replaceAll("(\"claimRef\":)\\{.*?}", "$1null"), claim("b", "1Gi")))
        .isEqualTo(name);

    claims.deleteClaim(ref("b"));
    claims.deleteVolume(name);
    assertThat(backEnd.sizes).containsKey(name);
    assertThat(told)
        .last()
        .isEqualTo("volume " + name + " forgotten; its data is kept (reclaim policy Retain)");
  }

  @Test
  void anAppliedVolumeIsOnlyForgottenWhateverItSaysOfItself() {
    String name = bind(growable("fast"), claim("a", "1Gi"));
    String exported = export(Key.volume(name)) + "\n---\n" + export(Key.claim(ref("a")));

    try (Claims elsewhere = Claims.open(builder().home(folder.resolve("other")))) {
      assertThat(elsewhere.apply(Manifests.parse(exported)).get(0).volumeName()).contains(name);
      assertThat(elsewhere.volume(ref("a"))).isEqualTo(claims.volume(ref("a")));
      elsewhere.deleteClaim(ref("a"));
      assertThat(elsewhere.list()).isEmpty();
    }

    assertThat(backEnd.sizes).containsKey(name);
  }

  @Test
  void deletingAPendingClaimAbandonsWhatWasBegun() {
    backEnd.fail("provision", ErrorKind.UNAVAILABLE);
    backEnd.fail("abandon", ErrorKind.UNAVAILABLE);
    problem(growable("fast"), claim("a", "1Gi"));
    assertThatThrownBy(() -> claims.deleteClaim(ref("a"))).hasMessageContaining("planted fault");
    assertThat(backEnd.sizes).hasSize(1);
    backEnd.faults.clear();

    claims.deleteClaim(ref("a"));

    assertThat(backEnd.sizes).isEmpty();
    assertThat(catalog.unfinished()).isEmpty();
  }

  @Test
  void aVolumeInUseElsewhereKeepsItsClaim() {
    String name = bind(growable("fast"), claim("a", "1Gi"));
    String before = everything();
    backEnd.fail("delete", ErrorKind.IN_USE);

    assertThatThrownBy(() -> claims.deleteClaim(ref("a"))).hasMessageContaining("planted fault");
    assertThatThrownBy(() -> claims.deleteVolume(name))
        .hasMessageContaining("delete the claim first");
    assertThatThrownBy(() -> claims.forgetVolume(name))
        .hasMessageContaining("delete the claim first");

    assertThat(everything()).isEqualTo(before);
  }

  @ParameterizedTest
  @ValueSource(strings = {"Delete", "Retain"})
  void aMountedClaimIsNotDeleted(String policy) throws IOException {
    bind(
        storageClass("fast", "reclaimPolicy: " + policy).replace("memory", "local"),
        claim("a", "1Gi"));
    Path target = folder.resolve("data");
    claims.mount(ref("a"), target, MountOptions.defaults());
    Files.writeString(target.resolve("file"), "kept");

    assertThatThrownBy(() -> claims.deleteClaim(ref("a")))
        .hasMessageContaining("is mounted at " + target);

    assertThat(target.resolve("file")).hasContent("kept");
    claims.runtime().unmount(target);
    claims.deleteClaim(ref("a"));
    assertThat(claims.list()).isEmpty();
  }
}
