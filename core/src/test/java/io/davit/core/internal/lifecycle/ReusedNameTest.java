package io.davit.core.internal.lifecycle;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.catalog.CatalogReclaimer;
import io.davit.core.internal.catalog.CatalogVolumes;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A request whose name holds somebody's data never removes that data, whatever the plugin. */
class ReusedNameTest {
  private static final String HANDLE = "v1:main/data";
  private static final VolumeSpec SPEC = VolumeSpec.builder("data", "disks").size("1Gi").build();

  /** How much a plugin says about names. Those built for 0.1.0 are of the last two kinds. */
  enum Plugin {
    TELLS,
    LISTS,
    SILENT
  }

  @TempDir Path home;
  private final Disks disks = new Disks();

  private CatalogVolumes open(Plugin plugin) {
    disks.tellsNames = plugin == Plugin.TELLS;
    disks.lists = plugin == Plugin.LISTS;
    return CatalogVolumes.open(disks.runtime(home));
  }

  private static void forget(CatalogVolumes volumes, String name) {
    new CatalogReclaimer(volumes, new ClaimsListener() {}).forget(name);
  }

  @Test
  void aForgottenLocalVolumeSurvivesARequestForAnotherFileSystem() throws IOException {
    try (CatalogVolumes volumes =
        CatalogVolumes.open(Davit.builder().home(home).privileged(false))) {
      VolumeSpec spec = VolumeSpec.builder("data", "local").build();
      Volume volume = volumes.provision(volumes.runtime(), spec);
      Path file;
      try (Stream<Path> paths = Files.walk(home)) {
        file =
            paths.filter(path -> path.endsWith("data/data")).findAny().orElseThrow().resolve("a");
      }
      Files.writeString(file, "kept");
      forget(volumes, "data");

      assertFails(
          ErrorKind.INVALID,
          () -> volumes.provision(volumes.runtime(), spec.toBuilder().fsType("btrfs").build()));

      assertThat(file).hasContent("kept");
      assertThat(volumes.catalog().unfinished()).isEmpty();
      assertThat(volumes.provision(volumes.runtime(), spec).handle()).isEqualTo(volume.handle());
    }
  }

  @ParameterizedTest
  @EnumSource
  void aForgottenVolumeSurvivesEveryFailure(Plugin plugin) {
    try (CatalogVolumes volumes = open(plugin)) {
      volumes.provision(volumes.runtime(), SPEC);
      forget(volumes, "data");

      for (ErrorKind kind : ErrorKind.values()) {
        disks.faults.put("provision", kind);
        assertFails(kind, () -> volumes.provision(volumes.runtime(), SPEC));
        volumes.delete(volumes.runtime(), "data");

        assertThat(disks.sizes).as("after %s", kind).containsOnlyKeys(HANDLE);
        assertThat(volumes.catalog().unfinished()).isEmpty();
      }
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"TELLS", "LISTS"})
  void aVolumeThatThisHomeNeverSawSurvives(Plugin plugin) {
    disks.sizes.put(HANDLE, Sizes.GIB);
    disks.faults.put("provision", ErrorKind.FAILED);
    try (CatalogVolumes volumes = open(plugin)) {
      assertFails(ErrorKind.FAILED, () -> volumes.provision(volumes.runtime(), SPEC));
      assertFails(ErrorKind.FAILED, () -> volumes.runtime().provision(SPEC));
      volumes.runtime().abandon(SPEC, Intent.inMemory());
    }
    assertThat(disks.sizes).containsOnlyKeys(HANDLE);
  }

  @Test
  void forgettingMarksAVolumeThatAnEarlierReleaseMade() throws IOException {
    try (CatalogVolumes volumes = open(Plugin.SILENT)) {
      volumes.provision(volumes.runtime(), SPEC);
      Files.delete(home.resolve("names/disks.davit.io/data"));
      forget(volumes, "data");
      disks.faults.put("provision", ErrorKind.INVALID);

      assertFails(ErrorKind.INVALID, () -> volumes.provision(volumes.runtime(), SPEC));
    }
    assertThat(disks.sizes).containsOnlyKeys(HANDLE);
  }

  @ParameterizedTest
  @EnumSource
  void theEmbeddingApiNeverAbandonsTheCatalogsVolume(Plugin plugin) {
    try (CatalogVolumes volumes = open(plugin)) {
      Davit davit = volumes.runtime();
      disks.faults.put("provision", ErrorKind.UNAVAILABLE);
      assertFails(ErrorKind.UNAVAILABLE, () -> davit.provision(SPEC));
      disks.faults.clear();
      volumes.provision(davit, SPEC);

      List<String> notices = new ArrayList<>();
      davit.withNotices(notices::add).abandon(SPEC);
      davit.abandon(SPEC);

      assertThat(notices).singleElement().asString().contains("is kept");
    }
    assertThat(disks.sizes).containsOnlyKeys(HANDLE);
  }

  @Test
  void aNameThatWasFreeOnOneServerIsLookedUpAgainOnAnother() {
    disks.sizes.put("v1:other/data", Sizes.GIB);
    try (CatalogVolumes volumes = open(Plugin.TELLS)) {
      disks.faults.put("provision", ErrorKind.UNAVAILABLE);
      assertFails(ErrorKind.UNAVAILABLE, () -> volumes.runtime().provision(SPEC));
      disks.faults.put("provision", ErrorKind.FAILED);

      assertFails(
          ErrorKind.FAILED,
          () -> volumes.runtime().provision(SPEC.toBuilder().parameter("server", "other").build()));
    }
    assertThat(disks.sizes).containsKey("v1:other/data");
  }

  @ParameterizedTest
  @EnumSource
  void aNameIsFreeAgainOnceItsVolumeIsDeleted(Plugin plugin) {
    try (CatalogVolumes volumes = open(plugin)) {
      volumes.provision(volumes.runtime(), SPEC);
      volumes.delete(volumes.runtime(), "data");
      disks.faults.put("provision", ErrorKind.FAILED);

      assertFails(ErrorKind.FAILED, () -> volumes.provision(volumes.runtime(), SPEC));
    }
    assertThat(disks.sizes).isEmpty();
  }

  @ParameterizedTest
  @EnumSource(names = {"TELLS", "LISTS"})
  void aNewVolumeThatMissesTheRangeIsNotLeaked(Plugin plugin) {
    disks.extraBytes = 1;
    try (CatalogVolumes volumes = open(plugin)) {
      assertFails(
          ErrorKind.ALREADY_EXISTS,
          () ->
              volumes.provision(volumes.runtime(), SPEC.toBuilder().limitBytes(Sizes.GIB).build()));
    }
    assertThat(disks.sizes).isEmpty();
  }

  @Test
  void aTakenNameIsBelievedWhereNothingElseCanTell() {
    disks.sizes.put(HANDLE, Sizes.MIB);
    try (CatalogVolumes volumes = open(Plugin.SILENT)) {
      assertFails(ErrorKind.ALREADY_EXISTS, () -> volumes.provision(volumes.runtime(), SPEC));
    }
    assertThat(disks.sizes).containsOnlyKeys(HANDLE);
  }

  @Test
  void aLookThatFailsMakesNothingAndBlocksNothing() {
    try (CatalogVolumes volumes = open(Plugin.TELLS)) {
      disks.faults.put("look", ErrorKind.INVALID);

      assertFails(ErrorKind.INVALID, () -> volumes.provision(volumes.runtime(), SPEC));

      assertThat(disks.calls).containsExactly("look");
      assertThat(volumes.catalog().unfinished()).isEmpty();
    }
  }

  @Test
  void aRetryDoesNotTakeOverWhatAnotherIntentHasHandedOut() {
    try (CatalogVolumes volumes = open(Plugin.TELLS)) {
      Davit davit = volumes.runtime();
      Intent slow = Intent.inMemory();
      disks.faults.put("provision", ErrorKind.UNAVAILABLE);
      assertFails(ErrorKind.UNAVAILABLE, () -> davit.provision(SPEC, slow));
      disks.faults.clear();
      volumes.provision(davit, SPEC);

      davit.provision(SPEC, slow);
      davit.abandon(SPEC, slow);
    }
    assertThat(disks.sizes).containsOnlyKeys(HANDLE);
  }

  @Test
  void aNameFromAClaimsUidIsSafeFromASecondIntent() {
    VolumeSpec spec = VolumeSpec.builder("pvc-1", "disks").claimUid("1").build();
    try (CatalogVolumes volumes = open(Plugin.TELLS)) {
      volumes.runtime().provision(spec, Intent.inMemory());

      volumes.runtime().abandon(spec);
    }
    assertThat(disks.sizes).hasSize(1);
    assertThat(disks.calls).containsExactly("provision");
  }

  /** The backup shows the claim as Pending, and the volume that it got later is too small now. */
  @Test
  void aClaimInARestoredCatalogKeepsTheVolumeThatItGotSince() {
    disks.tellsNames = true;
    try (FrontEnd frontEnd = FrontEnd.Store.CATALOG.open(disks, home)) {
      disks.faults.put("provision", ErrorKind.NO_ROOM);
      frontEnd.ask();
      assertThat(disks.count("look")).as("for a new claim").isZero();
      try (Catalog catalog = new Catalog(home)) {
        String name = catalog.claim(ObjectRef.of("team", "data")).orElseThrow().provisionedName();
        disks.sizes.put("v1:main/" + name, Sizes.MIB);
      }
      disks.faults.clear();

      frontEnd.ask();

      assertThat(disks.sizes).hasSize(1);
      assertThat(frontEnd.hasIntent()).isFalse();
    }
  }

  @Test
  void anIntentOfTheFirstReleaseIsFinishedOrLeavesWhatItCannotAccountFor() throws IOException {
    Path file = Files.createDirectories(home.resolve("intents/disks")).resolve("data");
    String released = "{\"version\": 1, \"choices\": {\"pool\": \"a\"}}";
    disks.sizes.put(HANDLE, Sizes.GIB);
    try (CatalogVolumes volumes = open(Plugin.TELLS)) {
      Files.writeString(file, released);
      volumes.runtime().abandon(SPEC);
      assertThat(disks.sizes).containsOnlyKeys(HANDLE);

      Files.writeString(file, released);
      disks.faults.put("provision", ErrorKind.UNAVAILABLE);
      assertFails(ErrorKind.UNAVAILABLE, () -> volumes.runtime().provision(SPEC));
      assertThat(file).content().contains("\"version\" : 2", "pool");
      disks.faults.clear();
      assertThat(volumes.runtime().provision(SPEC).handle()).isEqualTo(HANDLE);
    }
  }

  @Test
  void aPluginThatMayNotListStillProvisions() {
    disks.faults.put("list", ErrorKind.DENIED);
    try (CatalogVolumes volumes = open(Plugin.LISTS)) {
      assertThat(volumes.provision(volumes.runtime(), SPEC).handle()).isEqualTo(HANDLE);
    }
  }
}
