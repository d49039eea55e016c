package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.MountOptions;
import io.davit.core.NodeId;
import io.davit.core.claims.Attachments;
import io.davit.core.internal.objects.Key;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RestoreTest extends CopyFixture {
  @BeforeEach
  void writeAfterASnapshot() {
    claims.snapshots().take(DB, "s");
    write("db", "two");
  }

  private void restore() {
    claims.snapshots().restore(DB, "s");
  }

  private void assertRestoredWithNothingLeft() {
    assertThat(read("db")).isEqualTo("one");
    assertThat(store.volumes).hasSize(1);
    assertThat(catalog.volumes()).hasSize(1);
    assertThat(catalog.unfinished()).isEmpty();
  }

  @Test
  void theClaimKeepsItsUidAndItsPresentSize() {
    String uid = stored("db").uid();
    claims.expand(DB, 3 * Sizes.GIB);
    store.slowTries.set(2);
    restore();

    assertRestoredWithNothingLeft();
    assertThat(stored("db").uid()).isEqualTo(uid);
    assertThat(claims.volume(DB).sizeBytes()).isEqualTo(3 * Sizes.GIB);
    assertThat(told)
        .anyMatch(
            line -> line.contains("2026-03-04T05:06:07Z; what was written to it since is gone"));
    bind(claim("db", "4Gi"));
    assertRestoredWithNothingLeft();
    claims.deleteClaim(DB);
    assertThat(store.volumes).isEmpty();
  }

  @Test
  void retainKeepsTheOldVolume() {
    String old = claims.volume(DB).name();
    apply(export(Key.volume(old)).replace("\"Delete\"", "\"Retain\""));
    restore();

    assertThat(store.volumes.values()).containsExactlyInAnyOrder("one", "two");
    assertThat(storedVolume(old).isReleased()).isTrue();
    assertThat(storedVolume(claims.volume(DB).name()).reclaimPolicy()).isEqualTo("Retain");
    assertThat(told).last().asString().contains("is kept in volume " + old);
  }

  @Test
  void cutShortBeforeTheSwapItKeepsTheOldDataAndIsResumed() {
    cutShort("restore", this::restore);
    String begun = catalog.unfinished().get(0).name();
    assertThat(read("db")).isEqualTo("two");
    fails(
        ErrorKind.BUSY,
        "davit restore default/db default/s",
        () -> claims.mount(DB, folder.resolve("m"), MountOptions.defaults()));

    restore();
    assertRestoredWithNothingLeft();
    assertThat(claims.volume(DB).name()).isEqualTo(begun);
  }

  @Test
  void cutShortAfterTheSwapItIsFinishedByRepeating() {
    cutShort("delete", this::restore);
    assertThat(read("db")).isEqualTo("one");
    restore();
    assertRestoredWithNothingLeft();
  }

  @Test
  void anUnfinishedOneGivesWayToAnotherSnapshot() {
    claims.snapshots().take(DB, "later");
    cutShort("restore", () -> claims.snapshots().restore(DB, "later"));
    restore();
    assertRestoredWithNothingLeft();
  }

  @Test
  void givingItUpFromElsewhereStopsTheRunThatPollsIt() throws Exception {
    CountDownLatch begun = new CountDownLatch(1);
    store.faults.put("restore", begun::countDown);
    store.slowTries.set(Integer.MAX_VALUE);
    FutureTask<Boolean> restoring = new FutureTask<>(this::restore, true);
    new Thread(restoring).start();
    begun.await();

    claims.deleteVolume(catalog.unfinished().get(0).name());
    assertThatThrownBy(restoring::get).hasMessageContaining("has given the restore up");
    assertThat(store.volumes.values()).containsExactly("two");
  }

  @Test
  void anUnfinishedOneGoesWithItsClaim() {
    cutShort("restore", this::restore);
    claims.deleteClaim(DB);
    assertThat(store.volumes).isEmpty();
  }

  @Test
  void theClassIsAskedAgainOnlyForAVolumeThatHasMoved() {
    apply(copyingClass("parameters: {ownKey: 'false'}"));
    restore();
    String unmoved = claims.volume(DB).name();
    assertThat(catalog.request(unmoved).orElseThrow().parameters()).isEmpty();

    apply(withOverride(export(Key.volume(unmoved)), "server", "moved"));
    restore();

    assertRestoredWithNothingLeft();
    Volume moved = claims.volume(DB);
    assertThat(catalog.request(moved.name()).orElseThrow().parameters()).containsKey("ownKey");
    assertThat(moved.attribute("server")).isEmpty();
    assertThat(told).anyMatch(line -> line.contains("lacks the old one's davit.io/set.server"));
  }

  @Test
  void aFailedCopyLeavesTheClaimAsItWas() {
    String before = state();
    store.fail("restore", ErrorKind.NO_ROOM);
    fails(ErrorKind.NO_ROOM, "is not restored: ", this::restore);
    assertThat(state()).isEqualTo(before);
  }

  @Test
  void aUserWhoArrivesDuringTheCopyStopsTheSwap() {
    Volume old = claims.volume(DB);
    NodeId node = NodeId.parse("there");
    Attachments attachments = claims.unclaimed().attachments();
    store.faults.put(
        "restore", () -> attachments.attach(old, node, false, Attachments.Sharing.SHARED));
    fails(ErrorKind.IN_USE, "attached to there", this::restore);
    assertThat(read("db")).isEqualTo("two");
    refused("attached to there", this::restore);

    store.faults.clear();
    attachments.detach(old, node);
    restore();
    assertRestoredWithNothingLeft();
  }

  @Test
  void anotherClaimsSnapshotIsRefusedUnlessTheClaimCameFromIt() {
    bind(claim("web", "1Gi"));
    refused("was taken of claim default/db", () -> claims.snapshots().restore(ref("web"), "s"));
    restored("s");
    write("from-s", "three");
    claims.snapshots().restore(ref("from-s"), "s");
    assertThat(read("from-s")).isEqualTo("one");
  }

  @Test
  void anOldVolumeThatHoldsTheSnapshotWaitsForIt() {
    store.keepsSources = true;
    restore();
    assertThat(told).last().asString().contains("waits");
    claims.snapshots().delete(ref("s"));
    assertRestoredWithNothingLeft();
  }

  @Test
  void aLaterSnapshotDoesNotPassForTheOneThatAClaimCameFrom() {
    restored("s");
    claims.snapshots().delete(ref("s"));
    claims.snapshots().take(DB, "s");

    refused("was taken of claim default/db", () -> claims.snapshots().restore(ref("from-s"), "s"));
  }

  @Test
  void aClaimRemembersWhatItCameFromThroughAnApplyAndAnotherRestore() {
    restored("s");
    write("from-s", "three");
    claims.snapshots().take(ref("from-s"), "own");
    claims.snapshots().restore(ref("from-s"), "own");
    bind(claim("from-s", "1Gi", ofSnapshot("s")));

    claims.snapshots().restore(ref("from-s"), "s");
    assertThat(read("from-s")).isEqualTo("one");
  }
}
