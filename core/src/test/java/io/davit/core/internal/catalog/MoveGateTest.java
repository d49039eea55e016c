package io.davit.core.internal.catalog;

import static io.davit.core.internal.catalog.CopyFixture.fails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.MountOptions;
import io.davit.core.NodeId;
import io.davit.core.claims.Attachments;
import io.davit.core.claims.Claims;
import io.davit.core.claims.ImportOptions;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MoveRequest;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;

/** What may and may not happen to a claim and its two volumes while a move is open. */
class MoveGateTest extends MoveFixture {
  private static final NodeId TWO = NodeId.of("two");

  @Test
  void aMoveWaitsForItsUsersAndMissesNoneOfTheirWrites() {
    Path target = mount("db");

    move(
        TO_FAR,
        at(
            MovePhase.STOPPING,
            () -> {
              assertThat(claims.moves().list())
                  .map(MoveInfo::phase)
                  .containsExactly(MovePhase.STOPPING);
              write(target, "two");
              unmount(target);
              fails(
                  ErrorKind.BUSY,
                  "takes no new users during the move of claim default/db",
                  () -> mount("db"));
            }));

    assertThat(read("db")).isEqualTo("two");
  }

  @Test
  void noRouteLeadsToEitherVolumeFromTheLastPassOn() {
    Volume old = claims.volume(DB);
    killBeforeSwap();
    String spare = claims.moves().list().get(0).newVolume().orElseThrow();

    fails(ErrorKind.BUSY, "takes no new users", () -> mount("db"));
    fails(
        ErrorKind.BUSY,
        "takes no new users",
        () -> claims.archives().exportClaim(DB, OutputStream.nullOutputStream()));
    expectShut(old);
    expectShut(claims.unclaimed().findByName(spare).orElseThrow());

    move(TO_FAR);
    expectShut(old);
    assertThat(read("db")).isEqualTo("one");
  }

  @Test
  void aTwinsUsersStopTooAndReturnAfterTheSwap() {
    PrivateFiles.createDirectories(shelf().root.resolve("old"));
    String first = volume("old", "8Mi", "").replace("local.davit.io", "folder.davit.io");
    bind(first, claim("other", "8Mi", "volumeName: old"));
    bind(
        first.replace("name: old", "name: twin").replace("folder.davit.io", "folder"),
        claim("twin", "8Mi", "volumeName: twin"));
    Path target = mount("twin");

    claims
        .moves()
        .apply(
            ref("other"),
            MoveRequest.to("fast").build(),
            at(
                MovePhase.STOPPING,
                () -> {
                  write(target, "shared");
                  unmount(target);
                  fails(ErrorKind.BUSY, "takes no new users", () -> mount("twin"));
                }));

    assertThat(read("other")).isEqualTo("shared");
    assertThat(read("twin")).isEqualTo("shared");
  }

  @Test
  void anAttachedVolumeIsCopiedOnlyOnceItIsDetached() {
    bind(claim("other", "8Mi", "storageClassName: far"));
    Volume volume = claims.volume(ref("other"));
    Attachments attachments = claims.unclaimed().attachments();
    attachments.attach(volume, TWO, false, Attachments.Sharing.EXCLUSIVE);
    shelf().fail("stage", ErrorKind.FAILED);

    claims
        .moves()
        .apply(
            ref("other"),
            MoveRequest.to("fast").build(),
            at(
                MovePhase.STOPPING,
                () -> {
                  write(shelf().root.resolve(volume.name()), "remote");
                  attachments.detach(volume, TWO);
                  shelf().faults.clear();
                }));

    assertThat(told).anyMatch(line -> line.contains("waits for the attachment to two"));
    assertThat(read("other")).isEqualTo("remote");
  }

  @Test
  void aTimeoutOrAnInterruptOpensTheClaimAndKeepsWhatWasCopied() {
    Path target = mount("db");

    fails(
        ErrorKind.IN_USE,
        "it is still used by the mount at",
        () -> move(MoveRequest.to("far").timeout(Duration.ofSeconds(1)).build()));
    mount("db");
    assertThatThrownBy(
            () -> move(TO_FAR, at(MovePhase.STOPPING, Thread.currentThread()::interrupt)))
        .hasMessageContaining("repeat the move to go on");
    assertThat(Thread.interrupted()).isTrue();

    unmount(target);
    write("db", "two");
    MoveInfo open = claims.moves().list().get(0);
    assertThat(open.phase()).isEqualTo(MovePhase.COPYING);
    assertThat(claims.moves().plan(DB, TO_FAR).status()).isEqualTo(MovePlan.Status.BEGUN);
    assertThat(move(TO_FAR).newVolume()).isEqualTo(open.newVolume());
    assertThat(read("db")).isEqualTo("two");
  }

  @Test
  void aSecondMoveOfTheClaimIsRefusedUntilTheFirstHasEnded() {
    apply(farClass("farther", ""));
    MoveRequest elsewhere = MoveRequest.to("farther").build();

    move(
        TO_FAR,
        at(
            MovePhase.SWAPPING,
            () -> {
              try (Claims second = Claims.open(builder())) {
                refused(
                    "another command is working on",
                    () -> second.moves().apply(DB, TO_FAR, teller));
                refused(
                    "another command is working on",
                    () -> second.moves().rollBack(DB, GENTLY, teller));
              }
            }));

    refused("end the move with", () -> move(elsewhere));
    claims.moves().finish(DB, teller);
    assertThat(move(elsewhere).fromClass()).contains("far");
  }

  @Test
  void growthRestoreImportAndFinishAreRefusedBeforeTheSwap() {
    claims.snapshots().take(DB, "monday");
    ByteArrayOutputStream archive = new ByteArrayOutputStream();
    claims.archives().exportClaim(DB, archive);
    killBeforeSwap();
    String why = "is being moved to class far";

    refused(why, () -> claims.expand(DB, 16 * Sizes.MIB));
    refused(why, () -> apply(claim("db", "16Mi")));
    refused(why, () -> claims.snapshots().restore(DB, "monday"));
    refused(why, () -> claims.moves().finish(DB, teller));
    refused(
        "its open move has asked for 8Mi",
        () -> move(MoveRequest.to("far").sizeBytes(Sizes.GIB).build()));
    fails(
        ErrorKind.BUSY,
        why,
        () ->
            claims
                .archives()
                .importInto(
                    DB, new ByteArrayInputStream(archive.toByteArray()), ImportOptions.defaults()));
    assertThat(bind(claim("db", "8Mi"))).isEqualTo(volumeOf("db"));
  }

  @Test
  void neitherVolumeCanBeDeletedForgottenOrGivenAway() {
    killBeforeSwap();
    expectKept(claims.moves().list().get(0).newVolume().orElseThrow());
    expectKept(move(TO_FAR).oldVolume());
    fails(ErrorKind.IN_USE, "belongs to the claim", () -> claims.deleteVolume(volumeOf("db")));
  }

  private void expectKept(String volume) {
    fails(ErrorKind.IN_USE, "is needed by a move", () -> claims.deleteVolume(volume));
    fails(ErrorKind.IN_USE, "is needed by a move", () -> claims.forgetVolume(volume));
    fails(ErrorKind.IN_USE, "is needed by a move", () -> claims.unclaimed().delete(volume));
    refused(
        "spec.claimRef", () -> apply(export(Key.volume(volume)).replace("\"db\"", "\"thief\"")));
  }

  private void expectShut(Volume volume) {
    Davit runtime = claims.runtime();
    Volume renamed = volume.toBuilder().name("alias").build();
    Path staging = folder.resolve("staging");
    MountOptions reading = MountOptions.defaults().withReadOnly(true);
    Attachments attachments = claims.unclaimed().attachments();
    for (ThrowingCallable route :
        List.<ThrowingCallable>of(
            () -> runtime.mount(renamed, folder.resolve("target"), MountOptions.defaults()),
            () -> runtime.node().stage(volume, staging, reading),
            () -> runtime.node().publish(volume, staging, folder.resolve("target"), reading),
            () -> runtime.attach(volume, TWO, true),
            () -> attachments.attach(volume, TWO, true, Attachments.Sharing.SHARED))) {
      fails(ErrorKind.BUSY, "takes no new users", route);
    }
    assertThat(attachments.nodesOf(volume)).isEmpty();
  }
}
