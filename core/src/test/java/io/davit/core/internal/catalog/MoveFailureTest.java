package io.davit.core.internal.catalog;

import static io.davit.core.internal.catalog.CopyFixture.fails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.core.internal.objects.Key;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MoveListener;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveProgress;
import io.davit.core.moves.MoveRequest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A move whose target fails it, or whose claim is deleted. */
class MoveFailureTest extends MoveFixture {
  @Test
  void theBareMountPointOfTheTargetIsNeverTakenForTheNewVolume() {
    String old = volumeOf("db");
    Path user = mount("db");
    MoveListener careless =
        at(
            MovePhase.STOPPING,
            () -> {
              Path target =
                  PrivateFiles.list(home().resolve("transfers")).stream()
                      .map(transfer -> transfer.resolve("mount"))
                      .filter(Files::isSymbolicLink)
                      .findFirst()
                      .orElseThrow();
              // What umount leaves. Without root, a mount is a link.
              PrivateFiles.delete(target);
              PrivateFiles.createDirectories(target);
              write(user, "two");
              unmount(user);
            });

    fails(ErrorKind.UNAVAILABLE, "the new volume was unmounted", () -> move(TO_FAR, careless));

    assertThat(read("db")).isEqualTo("two");
    expectOnly(old);
  }

  @Test
  void aClaimsTargetsLeaveOutThoseOfItsRunningMove() {
    Path user = mount("db");
    List<Path> all = new ArrayList<>();
    List<Path> own = new ArrayList<>();

    move(
        TO_FAR,
        new Teller() {
          @Override
          public void progress(MoveProgress progress) {
            if (progress.phase() == MovePhase.STOPPING) {
              own.addAll(claims.targets(DB));
              unmount(user);
            } else if (progress.phase() == MovePhase.LAST_PASS) {
              all.addAll(claims.runtime().node().targets(claims.volume(DB)));
              own.addAll(claims.targets(DB));
            }
          }
        });

    assertThat(all).isNotEmpty();
    assertThat(own).containsExactly(user);
  }

  @Test
  void aTargetThatIsTooSmallLeavesTheClaimOnItsSource() {
    apply(farClass("far", "reclaimPolicy: Retain"));
    write("db", "x".repeat(9 << 20));

    assertThat(claims.moves().plan(DB, TO_FAR).reasons())
        .singleElement()
        .asString()
        .contains("does not fit in 8Mi");
    fails(ErrorKind.NO_ROOM, "is not moved, and stays on its old volume", () -> move(TO_FAR));

    expectOnly(volumeOf("db"));
    move(MoveRequest.to("far").sizeBytes(16 * Sizes.MIB).build());
    assertThat(read("db")).hasSize(9 << 20);
    assertThat(claims.volume(DB).sizeBytes()).isEqualTo(16 * Sizes.MIB);
  }

  @Test
  void afterAFailedLastPassTheClaimOpensBeforeAnythingWaitsOnTheTarget() {
    Path target = mount("db");
    List<Integer> readMeanwhile = new ArrayList<>();
    MoveListener filling =
        at(
            MovePhase.STOPPING,
            () -> {
              write(target, "x".repeat(9 << 20));
              unmount(target);
              shelf()
                  .faults
                  .put(
                      "unstage",
                      () ->
                          readMeanwhile.add(
                              CompletableFuture.supplyAsync(() -> read("db").length()).join()));
            });

    fails(ErrorKind.NO_ROOM, "give a larger --size", () -> move(TO_FAR, filling));

    assertThat(readMeanwhile).containsExactly(9 << 20);
    expectOnly(volumeOf("db"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"provision", "stage"})
  void aTargetThatIsGoneLeavesTheClaimUsableAndARollbackToRepeat(String step) {
    shelf().fail(step, ErrorKind.UNAVAILABLE);
    shelf().fail("delete", ErrorKind.UNAVAILABLE);

    fails(ErrorKind.UNAVAILABLE, "stays on its old volume", () -> move(TO_FAR));

    assertThat(claims.moves().list()).map(MoveInfo::phase).containsExactly(MovePhase.ROLLING_BACK);
    assertThat(told)
        .anyMatch(line -> line.contains("later, run: davit move default/db --rollback"));
    assertThat(read("db")).isEqualTo("one");
    refused("is being rolled back", () -> move(TO_FAR));
    shelf().faults.clear();
    claims.moves().rollBack(DB, GENTLY, teller);
    expectOnly(volumeOf("db"));
  }

  @Test
  void aTargetThatIsGoneForGoodCanBeForgotten() {
    killBeforeSwap();
    String spare = claims.moves().list().get(0).newVolume().orElseThrow();
    shelf().fail("delete", ErrorKind.UNAVAILABLE);
    fails(
        ErrorKind.UNAVAILABLE,
        "is not deleted yet",
        () -> claims.moves().rollBack(DB, GENTLY, teller));

    claims.forgetVolume(spare);
    claims.moves().rollBack(DB, GENTLY, teller);

    shelf().erase(spare);
    expectOnly(volumeOf("db"));
  }

  @Test
  void aRepeatedEndingLeavesAVolumeThatHasBeenGivenAway() {
    killBeforeSwap();
    String spare = claims.moves().list().get(0).newVolume().orElseThrow();
    shelf().fail("delete", ErrorKind.IN_USE);
    fails(
        ErrorKind.IN_USE, "is not deleted yet", () -> claims.moves().rollBack(DB, GENTLY, teller));
    shelf().faults.clear();

    apply(export(Key.volume(spare)).replace("\"db\"", "\"heir\""));
    claims.moves().rollBack(DB, GENTLY, teller);

    expectOnly(volumeOf("db"), spare);
  }

  @Test
  void aClaimDeletedBeforeTheSwapLeavesNeitherVolume() {
    killBeforeSwap();
    claims.deleteClaim(DB);
    expectOnly();
  }

  @Test
  void aClaimDeletedAfterTheSwapLeavesNeitherVolume() {
    move(TO_FAR);
    Path target = mount("db");
    fails(ErrorKind.IN_USE, "unmount it first", () -> claims.deleteClaim(DB));
    assertThat(claims.moves().list()).map(MoveInfo::phase).containsExactly(MovePhase.MOVED);

    unmount(target);
    claims.deleteClaim(DB);
    expectOnly();
  }

  @Test
  void underRetainOnlyTheVolumeThatTheClaimHadStays() {
    String old = volumeOf("db");
    apply(
        export(Key.volume(old)).replace("\"Delete\"", "\"Retain\""),
        farClass("far", "reclaimPolicy: Retain"));
    killBeforeSwap();

    claims.deleteClaim(DB);

    expectOnly(old);
  }

  @Test
  void aRunningMoveStopsAndCleansUpWhenItsClaimIsDeleted() {
    write("db", "x".repeat(4 << 20));
    CompletableFuture<Boolean> copying = new CompletableFuture<>();
    CompletableFuture<Void> deletion = copying.thenRunAsync(() -> claims.deleteClaim(DB));
    MoveListener listener =
        new Teller() {
          @Override
          public void progress(MoveProgress progress) {
            if (progress.totalBytes().isPresent()) {
              copying.complete(true);
            }
          }
        };

    // At this speed the copy would take an hour.
    fails(
        ErrorKind.NOT_FOUND,
        "was deleted during its move",
        () -> move(MoveRequest.to("far").bytesPerSecond(1024).build(), listener));

    deletion.join();
    assertThat(claims.list()).isEmpty();
    expectOnly();
  }

  @Test
  void aDeleteThatCannotReachTheTargetLeavesAMoveToFinish() {
    killBeforeSwap();
    shelf().fail("delete", ErrorKind.UNAVAILABLE);
    fails(ErrorKind.UNAVAILABLE, "is not deleted yet", () -> claims.deleteClaim(DB));
    assertThat(problems()).anyMatch(line -> line.contains("was deleted during its move"));

    bind(claim("db", "8Mi"));
    write("db", "new");
    refused("was deleted during its move", () -> move(TO_FAR));
    shelf().faults.clear();
    claims.moves().finish(DB, teller);

    assertThat(read("db")).isEqualTo("new");
    expectOnly(volumeOf("db"));
  }

  @Test
  void aLinkIsCopiedAndLeadsNowhere() throws IOException {
    Path outside = Files.createDirectory(folder.resolve("outside"));
    write(outside, "private");
    Path target = mount("db");
    Files.createSymbolicLink(target.resolve("way"), outside);

    move(
        TO_FAR,
        at(
            MovePhase.STOPPING,
            () -> {
              // The target has the link by now, and the last pass must not write through it.
              PrivateFiles.delete(target.resolve("way"));
              write(PrivateFiles.createDirectories(target.resolve("way")), "inside");
              unmount(target);
            }));

    assertThat(outside.resolve("file")).hasContent("private");
    assertThat(mount("db").resolve("way/file")).hasContent("inside");
  }
}
