package io.davit.core.internal.catalog;

import static io.davit.core.internal.catalog.CopyFixture.fails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.NodeId;
import io.davit.core.claims.Attachments;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Finding;
import io.davit.core.claims.StoredObjects;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.RollbackOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;
import org.junit.jupiter.api.Test;

/** A move that succeeds, what follows it, and its two endings. */
class MoveTest extends MoveFixture {
  @Test
  void theClaimKeepsItsNameItsUidAndItsData() {
    ClaimObject before = stored("db");
    String old = volumeOf("db");

    MoveInfo move = move(TO_FAR);

    assertThat(move.phase()).isEqualTo(MovePhase.MOVED);
    assertThat(move.newVolume()).contains(volumeOf("db")).isNotEqualTo(Optional.of(old));
    assertThat(stored("db").uid()).isEqualTo(before.uid());
    assertThat(stored("db").className()).isEqualTo("fast");
    assertThat(claims.objects().claims().get(DB).className()).contains("far");
    assertThat(read("db")).isEqualTo("one");
    assertThat(Claims.read(home(), StoredObjects::moves)).containsExactly(move);
    assertThat(problems())
        .singleElement()
        .asString()
        .contains("has moved to class far", old, "--finish");
    assertThat(claims.explain(DB)).contains(problems().get(0));
    AuditReport audit = claims.diagnostics().audit();
    assertThat(audit.findings()).map(Finding::verdict).containsExactly(Finding.Verdict.MOVING);
    assertThat(audit.confirmed()).isEqualTo(2);
    assertThat(move(TO_FAR)).as("a repeat").isEqualTo(move);

    assertThat(claims.moves().finish(DB, teller)).isTrue();

    expectOnly(volumeOf("db"));
    assertThat(claims.moves().finish(DB, teller)).isFalse();
    assertThat(claims.moves().rollBack(DB, GENTLY, teller)).isFalse();
    assertThat(claims.moves().apply(DB, TO_FAR, teller)).isEmpty();
    assertThat(bind(claim("db", "8Mi"))).isEqualTo(volumeOf("db"));
    claims.create(ClaimSpec.builder(DB).size("8Mi").className("fast").build());
    assertThat(
            claims.create(ClaimSpec.builder(DB).size("8Mi").className("far").build()).className())
        .contains("far");
    claims.deleteClaim(DB);
    expectOnly();
  }

  @Test
  void growthSnapshotsRestoresAndClonesFollowTheNewVolume() {
    bind(claim("other", "8Mi", "storageClassName: far"));
    write("other", "one");
    ObjectRef other = ref("other");
    claims.moves().apply(other, MoveRequest.to("fast").build(), teller);

    // Its first class allows no growth, and its first plugin has no snapshots.
    assertThat(claims.expand(other, 16 * Sizes.MIB)).isEqualTo(16 * Sizes.MIB);
    claims.snapshots().take(other, "monday");
    write("other", "two");
    claims.snapshots().restore(other, "monday");
    ClaimInfo clone = claims.create(ClaimSpec.builder(ref("clone")).fromClaim("other").build());

    assertThat(read("other")).isEqualTo("one");
    assertThat(clone.className()).contains("fast");
    assertThat(claims.moves().list().get(0).newVolume()).contains(volumeOf("other"));
    refused(
        "has grown to 16Mi, and its old volume has 8Mi",
        () -> claims.moves().rollBack(other, GENTLY.withForce(true), teller));
    claims.moves().finish(other, teller);
    claims.snapshots().delete(ref("monday"));
    expectOnly(volumeOf("db"), volumeOf("other"), volumeOf("clone"));
  }

  @Test
  void aRollbackNeedsForceOnlyOnceTheNewVolumeMayHaveBeenWritten() {
    String old = volumeOf("db");
    move(TO_FAR);
    restart();
    assertThat(claims.moves().rollBack(DB, GENTLY, teller)).isTrue();
    expectOnly(old);
    assertThat(claims.objects().claims().get(DB).className()).contains("fast");

    move(TO_FAR);
    write("db", "two");
    refused("give --force", () -> claims.moves().rollBack(DB, GENTLY, teller));
    assertThat(read("db")).isEqualTo("two");
    claims.moves().rollBack(DB, GENTLY.withForce(true), teller);

    assertThat(read("db")).isEqualTo("one");
    expectOnly(old);
  }

  @Test
  void anAttachmentForWritingCountsAsAWrite() {
    move(TO_FAR);
    Volume volume = claims.volume(DB);
    Attachments attachments = claims.unclaimed().attachments();
    attachments.attach(volume, NodeId.of("two"), false, Attachments.Sharing.EXCLUSIVE);
    attachments.detach(volume, NodeId.of("two"));

    refused("give --force", () -> claims.moves().rollBack(DB, GENTLY, teller));
  }

  @Test
  void aRollbackStopsTheClaimsUsersAndGivesUpAfterItsTimeout() {
    String old = volumeOf("db");
    move(TO_FAR);
    Path target = mount("db");
    RollbackOptions forced = GENTLY.withForce(true);

    fails(
        ErrorKind.IN_USE,
        "stays on its new volume",
        () -> claims.moves().rollBack(DB, forced.withTimeout(Duration.ofMillis(1)), teller));
    assertThat(claims.moves().list()).map(MoveInfo::phase).containsExactly(MovePhase.MOVED);
    mount("db");

    claims
        .moves()
        .rollBack(
            DB,
            forced,
            at(
                MovePhase.ROLLING_BACK,
                () -> {
                  unmount(target);
                  fails(ErrorKind.BUSY, "takes no new users", () -> mount("db"));
                }));
    expectOnly(old);
  }

  @Test
  void noEndingGivesUpTheOnlyVolumeThatIsLeft() {
    move(TO_FAR);
    shelf().erase(volumeOf("db"));

    refused("is missing from its back end", () -> claims.moves().finish(DB, teller));
    claims.moves().rollBack(DB, GENTLY, teller);
    assertThat(read("db")).isEqualTo("one");
  }

  @Test
  void aRollbackNeedsTheOldVolumeButNotTheServiceThatMadeIt() {
    bind(claim("other", "8Mi", "storageClassName: far"));
    String old = volumeOf("other");
    claims.moves().apply(ref("other"), MoveRequest.to("fast").build(), teller);
    shelf().fail("exists", ErrorKind.UNAVAILABLE);
    shelf().fail("stage", ErrorKind.UNAVAILABLE);

    refused("planted fault in stage", () -> claims.moves().rollBack(ref("other"), GENTLY, teller));
    shelf().faults.remove("stage");
    claims.moves().rollBack(ref("other"), GENTLY, teller);

    expectOnly(volumeOf("db"), old);
  }

  @Test
  void aFinishThatHasBegunCannotBeRolledBack() {
    bind(claim("other", "8Mi", "storageClassName: far"));
    ObjectRef other = ref("other");
    claims.moves().apply(other, MoveRequest.to("fast").build(), teller);
    shelf().fail("delete", ErrorKind.UNAVAILABLE);

    fails(
        ErrorKind.UNAVAILABLE,
        "later, run: davit move default/other --finish",
        () -> claims.moves().finish(other, teller));
    refused(
        "is being finished", () -> claims.moves().rollBack(other, GENTLY.withForce(true), teller));
    shelf().faults.clear();
    claims.moves().finish(other, teller);
    expectOnly(volumeOf("db"), volumeOf("other"));
  }

  @Test
  void aRetainThatWasSetByHandCarriesOverAndKeepsTheOldVolume() {
    String old = volumeOf("db");
    apply(export(Key.volume(old)).replace("\"Delete\"", "\"Retain\""));
    assertThat(claims.moves().plan(DB, TO_FAR).notes())
        .anyMatch(note -> note.contains("keeps the reclaim policy Retain"));

    move(TO_FAR);
    claims.moves().finish(DB, teller);

    assertThat(storedVolume(volumeOf("db")).reclaimPolicy()).isEqualTo("Retain");
    assertThat(storedVolume(old).isReleased()).isTrue();
    assertThat(told)
        .contains("volume " + old + " released; its data is kept (reclaim policy Retain)");
    expectOnly(old, volumeOf("db"));
  }

  @Test
  void theNewVolumeTakesItsClasssPolicyAndTheOldOnesGroup() {
    bind(
        farClass("grouped", "reclaimPolicy: Retain\nparameters: {firstId: '3000'}"),
        claim("other", "8Mi", "storageClassName: grouped"));
    MoveRequest home = MoveRequest.to("fast").build();
    assertThat(claims.moves().plan(ref("other"), home).notes())
        .containsExactly(
            "its reclaim policy changes from Retain to Delete",
            "the new volume keeps its group id 3000");

    claims.moves().apply(ref("other"), home, teller);

    assertThat(storedVolume(volumeOf("other")).reclaimPolicy()).isEqualTo("Delete");
    assertThat(groupOf("other")).isEqualTo(3000);
  }

  @Test
  void theFilesOfTheOldVolumesGroupGoToTheNewOnes() throws IOException {
    assumeTrue(Files.getAttribute(folder, "unix:uid").equals(0), "only root can give a file away");
    apply(
        farClass("first", "parameters: {firstId: '3000'}"),
        farClass("second", "parameters: {firstId: '4000'}"));
    bind(claim("other", "8Mi", "storageClassName: first"));
    write("other", "shared");
    Files.setAttribute(shelf().root.resolve(volumeOf("other")).resolve("file"), "unix:gid", 3000);

    claims.moves().apply(ref("other"), MoveRequest.to("second").build(), teller);

    assertThat(groupOf("other")).isEqualTo(4000);
    assertThat(Files.getAttribute(mount("other").resolve("file"), "unix:gid")).isEqualTo(4000);
  }

  @Test
  void aHandWrittenVolumeMovesAndItsManifestsStillApply() {
    PrivateFiles.createDirectories(shelf().root.resolve("old"));
    write(shelf().root.resolve("old"), "inherited");
    String[] manifests = {
      volume("old", "8Mi", "").replace("local.davit.io", "folder.davit.io"),
      claim("other", "8Mi", "storageClassName: '', volumeName: old")
    };
    bind(manifests);

    claims.moves().apply(ref("other"), MoveRequest.to("fast").build(), teller);
    assertThat(bind(manifests)).isEqualTo(volumeOf("other")).isNotEqualTo("old");
    claims.moves().finish(ref("other"), teller);

    assertThat(bind(manifests)).isEqualTo(volumeOf("other"));
    assertThat(read("other")).isEqualTo("inherited");
    expectOnly("old", volumeOf("db"), volumeOf("other"));
  }
}
