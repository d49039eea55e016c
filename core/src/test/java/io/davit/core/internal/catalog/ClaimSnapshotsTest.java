package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.PlaceInfo;
import io.davit.core.claims.SnapshotInfo;
import io.davit.core.internal.node.CopyHolds;
import io.davit.core.internal.objects.Key;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

class ClaimSnapshotsTest extends CopyFixture {
  @Test
  void aSnapshotOutlivesItsClaimAndLeavesNothingWhenDeleted() {
    store.slowTries.set(1);
    SnapshotInfo taken = claims.snapshots().take(DB, "s");
    assertThat(taken.takenAt()).contains(Instant.parse("2026-03-04T05:06:07Z"));
    assertThat(taken.sizeBytes()).isEqualTo(Sizes.GIB);
    assertThat(taken.lastFailure()).isEmpty();
    write("db", "two");
    claims.deleteClaim(DB);
    restart();

    assertThat(restored("s")).isEqualTo("one");
    assertThat(stored("from-s").className()).isEqualTo("fast");
    claims.snapshots().delete(ref("s"));
    assertThat(store.snapshots).isEmpty();
    assertThat(catalog.snapshots().all()).isEmpty();
    assertThat(snapshotNames()).isEmpty();
  }

  @Test
  void aNameThatIsTakenDoesNotPassForANewSnapshot() {
    claims.snapshots().take(DB, "s");
    write("db", "two");
    claims.snapshots().take(DB, "s");
    assertThat(told).last().asString().contains("unchanged; it was taken at 2026-03-04T05:06:07Z");
    assertThat(store.snapshots.values()).containsExactly("one");
    bind(claim("web", "1Gi"));
    refused("is not of claim default/web", () -> claims.snapshots().take(ref("web"), "s"));
  }

  @Test
  void repeatingWithNoNameFinishesTheOneThatWasCutShort() {
    cutShort("snapshot", () -> claims.snapshots().take(DB));
    fails(ErrorKind.IN_USE, "unfinished snapshot default/db-", () -> claims.deleteClaim(DB));
    String first = claims.snapshots().take(DB).name();
    assertThat(store.snapshots).hasSize(1);
    String second = claims.snapshots().take(DB).name();
    assertThat(snapshotNames()).containsExactly(first, second);
  }

  @Test
  void aFinalFailureLeavesNothing() {
    String before = state();
    store.fail("snapshot", ErrorKind.NO_ROOM);
    store.fail("clone", ErrorKind.NO_ROOM);
    fails(ErrorKind.NO_ROOM, "is not taken", () -> claims.snapshots().take(DB, "s"));
    fails(
        ErrorKind.NO_ROOM,
        "is not created: planted",
        () -> claims.create(ClaimSpec.builder(ref("c")).fromClaim("db").build()));
    assertThat(state()).isEqualTo(before);
  }

  @Test
  void aTryThatCannotBeCleanedUpFreesItsNameAndStaysInSight() {
    store.fail("snapshot", ErrorKind.NO_ROOM);
    store.fail("abandon", ErrorKind.UNAVAILABLE);
    fails(ErrorKind.NO_ROOM, "planted", () -> claims.snapshots().take(DB, "s"));
    store.faults.clear();
    String leftover = snapshotNames().get(0);
    assertThat(told).anyMatch(line -> line.endsWith("davit delete snapshot default/" + leftover));

    claims.snapshots().take(DB, "s");
    claims.snapshots().delete(ref(leftover));
    assertThat(snapshotNames()).containsExactly("s");
    assertThat(store.snapshots).hasSize(1);
  }

  @Test
  void anUnansweredTryIsLookedForOnceMore() {
    store.fail("snapshot", ErrorKind.OUTCOME_UNKNOWN);
    fails(ErrorKind.OUTCOME_UNKNOWN, "is unfinished", () -> claims.snapshots().take(DB, "s"));
    claims.snapshots().delete(ref("s"));
    String key = catalog.snapshots().all().get(0).key();
    store.snapshots.put("s1:" + key, "late");
    catalog.snapshots().remember(key, "davit.io/unanswered-at", "1");

    claims.deleteClaim(DB);
    assertThat(store.snapshots).isEmpty();
    assertThat(snapshotNames()).isEmpty();
  }

  @Test
  void aHalfDeletedSnapshotIsNeverRestored() {
    claims.snapshots().take(DB, "s");
    cutShort("deleteSnapshot", () -> claims.snapshots().delete(ref("s")));
    refused("is being deleted", () -> restored("s"));
    refused("is being deleted", () -> apply(claim("c", "1Gi", ofSnapshot("s"))));
    refused("is being deleted", () -> claims.snapshots().restore(DB, "s"));
    claims.snapshots().delete(ref("s"));
    assertThat(store.snapshots).isEmpty();
  }

  @Test
  void anUnfinishedCopyKeepsItsSource() {
    claims.snapshots().take(DB, "s");
    ClaimSpec clone = ClaimSpec.builder(ref("c")).fromClaim("db").build();
    cutShort("restore", () -> restored("s"));
    cutShort("clone", () -> claims.create(clone));
    fails(ErrorKind.IN_USE, "of claim default/from-s", () -> claims.snapshots().delete(ref("s")));
    fails(ErrorKind.IN_USE, "of claim default/from-s", () -> claims.snapshots().forget(ref("s")));
    fails(ErrorKind.IN_USE, "of claim default/c", () -> claims.deleteClaim(DB));

    claims.create(clone);
    claims.deleteClaim(ref("from-s"));
    claims.snapshots().delete(ref("s"));
    claims.deleteClaim(DB);
    assertThat(store.volumes.values()).containsExactly("one");
    assertThat(read("c")).isEqualTo("one");
  }

  @Test
  void forgettingAnUnfinishedCopyLetsItsSourceBeWritten() {
    cutShort("snapshot", () -> claims.snapshots().take(DB, "s"));
    cutShort("clone", () -> claims.create(ClaimSpec.builder(ref("c")).fromClaim("db").build()));
    assertThat(home().resolve("copies").toFile().list()).hasSize(2);
    store.fail("abandon", ErrorKind.UNAVAILABLE);

    claims.snapshots().forget(ref("s"));
    claims.forgetVolume(stored("c").provisionedName());
    assertThat(home().resolve("copies")).isEmptyDirectory();
    assertThat(store.snapshots).hasSize(1);
    assertThat(claims.objects().places().list()).anyMatch(PlaceInfo::holdsData);
  }

  @Test
  void theDefaultClassGivesItsPolicyAndSecretForGood() {
    apply(
        "apiVersion: v1\nkind: Secret\nmetadata: {name: s-key}\nstringData: {key: sesame}",
        snapshotClass(
            "keep",
            true,
            "deletionPolicy: Retain\nparameters: {csi.storage.k8s.io/snapshotter-secret-name: '${volumesnapshot.name}-key', csi.storage.k8s.io/snapshotter-secret-namespace: '${volumesnapshot.namespace}'}"));
    assertThat(claims.snapshots().take(DB, "s").className()).contains("keep");
    claims.snapshots().deleteClass("keep");

    claims.snapshots().delete(ref("s"));
    String kept = snapshotNames().get(0);
    assertThat(told).last().asString().contains("kept as snapshot default/" + kept);
    assertThat(restored(kept)).isEqualTo("one");
    claims.snapshots().delete(ref(kept));
    assertThat(store.snapshots).isEmpty();
    assertThat(store.lastKey).contains("sesame");
  }

  @Test
  void aVolumesOwnSecretStaysUntilItsLastSnapshotGoes() {
    bind(copyingClass("parameters: {ownKey: 'true'}"), claim("web", "1Gi"));
    claims.snapshots().take(ref("web"), "a");
    claims.snapshots().take(ref("web"), "b");
    claims.deleteClaim(ref("web"));
    claims.snapshots().delete(ref("a"));
    claims.snapshots().delete(ref("b"));
    assertThat(store.lastKey).contains("own");
    assertThat(claims.objects().secrets().list()).isEmpty();
  }

  @Test
  void aSourceThatItsBackEndKeepsGoesWithItsLastSnapshot() {
    store.keepsSources = true;
    claims.snapshots().take(DB, "a");
    claims.snapshots().take(DB, "b");
    claims.deleteClaim(DB);
    assertThat(claims.list()).isEmpty();
    assertThat(told)
        .anyMatch(line -> line.matches("volume .* waits.*default/a, default/b.*live inside it"));

    claims.snapshots().delete(ref("a"));
    assertThat(store.volumes).hasSize(1);
    claims.snapshots().delete(ref("b"));
    assertThat(store.volumes).isEmpty();
    assertThat(catalog.volumes()).isEmpty();
  }

  @Test
  void aWaitingSourceThatCannotBeDeletedIsToldOfAndKeptOnRecord() {
    store.keepsSources = true;
    String volume = claims.volume(DB).name();
    claims.snapshots().take(DB, "s");
    claims.deleteClaim(DB);
    store.fail("delete", ErrorKind.UNAVAILABLE);
    claims.snapshots().delete(ref("s"));
    assertThat(told).last().asString().endsWith("davit delete volume " + volume);

    store.faults.clear();
    claims.deleteVolume(volume);
    assertThat(store.volumes).isEmpty();
  }

  @Test
  void aLongCopyCanBeDeletedWhileItIsPolled() throws Exception {
    CountDownLatch begun = new CountDownLatch(1);
    store.faults.put("snapshot", begun::countDown);
    store.slowTries.set(Integer.MAX_VALUE);
    FutureTask<SnapshotInfo> taking = new FutureTask<>(() -> claims.snapshots().take(DB, "s"));
    new Thread(taking).start();
    begun.await();

    claims.snapshots().delete(ref("s"));
    assertThatThrownBy(taking::get).hasMessageContaining("there is no snapshot default/s");
    assertThat(store.snapshots).isEmpty();
    assertThat(home().resolve("copies")).isEmptyDirectory();
  }

  @Test
  void aRefusalThatNoSnapshotExplainsKeepsTheClaim() {
    store.fail("delete", ErrorKind.IN_USE);
    fails(ErrorKind.IN_USE, "planted", () -> claims.deleteClaim(DB));
    assertThat(read("db")).isEqualTo("one");
  }

  @Test
  void aSnapshotFollowsItsVolumeToAMovedServer() {
    claims.snapshots().take(DB, "s");
    String exported = export(Key.volume(claims.volume(DB).name()));
    Supplier<Volume> source = () -> claims.snapshots().snapshot(ref("s")).source();

    apply(withOverride(exported, "server", "mistyped"));
    assertThat(source.get().attribute("server")).contains("mistyped");
    apply(exported);
    assertThat(source.get().attribute("server")).isEmpty();
    apply(withOverride(exported, "server", "moved"));
    claims.deleteClaim(DB);

    assertThat(source.get().attribute("server")).contains("moved");
    assertThat(restored("s")).isEqualTo("one");
  }

  @Test
  void aSnapshotWhoseVolumeIsGoneTakesOverridesOfItsOwn() {
    apply(snapshotClass("keep", true, "deletionPolicy: Retain"));
    claims.snapshots().take(DB, "s");
    apply(withOverride(export(Key.volume(claims.volume(DB).name())), "server", "first"));
    claims.deleteClaim(DB);
    String plain = snapshot("s", "db", "");
    String moved = plain.replace("{name: s}", "{name: s, annotations: {davit.io/set.server: new}}");
    Function<String, Optional<String>> server =
        name -> claims.snapshots().snapshot(ref(name)).source().attribute("server");

    apply(moved);
    assertThat(server.apply("s")).contains("new");
    apply(plain);
    assertThat(server.apply("s")).contains("first");
    apply(moved);
    claims.snapshots().delete(ref("s"));
    assertThat(server.apply(snapshotNames().get(0))).contains("new");
  }

  @Test
  void aCopyCanBeAskedForAgainUnlessItsSnapshotsNameHasPassedOn() {
    claims.snapshots().take(DB, "s");
    restored("s");
    claims.snapshots().delete(ref("s"));
    assertThat(restored("s")).isEqualTo("one");

    write("db", "two");
    claims.snapshots().take(DB, "s");
    refused("a copy of an earlier snapshot default/s", () -> restored("s"));
  }

  @Test
  void aCloneThatEndsWithItsDataKeptLetsGoOfItsSource() {
    ClaimSpec clone = ClaimSpec.builder(ref("c")).fromClaim("db").build();
    cutShort("clone", () -> claims.create(clone));
    String begun = catalog.unfinished().get(0).name();
    CopyHolds holds = new CopyHolds(claims.runtime().home());
    assertThat(holds.apartFrom(List::of)).hasSize(1);
    apply(
        "apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: by-hand}\nspec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: copying.davit.io, volumeHandle: 'v1:%s'}}"
            .formatted(begun));

    claims.deleteClaim(ref("c"));

    assertThat(store.volumes).containsKey("v1:" + begun);
    assertThat(holds.apartFrom(List::of)).isEmpty();
  }

  @Test
  void aSlipIsRefusedBeforeAnythingChanges() {
    bind(storageClass("plain", ""), claim("plain", "1Gi", "storageClassName: plain"));
    apply(
        snapshotClass("a", true, "deletionPolicy: Delete"),
        snapshotClass("b", true, "deletionPolicy: Delete"));
    refused("no claim default/bd", () -> claims.snapshots().take(ref("bd")));
    refused("snapshots", () -> claims.snapshots().take(ref("plain")));
    refused("no snapshotclass c", () -> claims.snapshots().withClass("c").take(DB));
    refused("several default snapshot classes (a, b)", () -> claims.snapshots().take(DB));
    refused("no snapshot default/s", () -> restored("s"));
    Supplier<ClaimSpec.Builder> clone = () -> ClaimSpec.builder(ref("c")).fromClaim("db");
    refused("cannot have only 5Mi", () -> claims.create(clone.get().size("5Mi").build()));
    refused("Block", () -> claims.create(clone.get().volumeMode(VolumeMode.BLOCK).build()));
    refused("clone", () -> claims.create(clone.get().className("plain").build()));
    refused(
        "no copy of claim default/db",
        () -> claims.create(ClaimSpec.builder(ref("plain")).fromClaim("db").build()));
  }
}
