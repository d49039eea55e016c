package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.claims.ClaimSpec;
import io.davit.core.moves.MoveRequest;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The snapshot "monday", which holds "one", stays on the back end that its claim leaves. */
class MoveSnapshotsTest extends MoveFixture {
  @BeforeEach
  void takeTheSnapshot() {
    claims.snapshots().take(DB, "monday");
    write("db", "two");
  }

  @Test
  void itOutlivesTheOldVolumeAndFillsNewClaimsOnEitherBackEnd() {
    assertThat(claims.moves().plan(DB, TO_FAR).notes())
        .anyMatch(note -> note.contains("snapshots stay on the old back end"));
    move(TO_FAR);
    claims.moves().finish(DB, teller);

    refused("--from-snapshot", () -> claims.snapshots().restore(DB, "monday"));
    assertThat(claims.create(ofMonday("near").build()).className()).contains("fast");
    claims.create(ofMonday("away").className("far").build());
    claims.snapshots().delete(ref("monday"));

    assertThat(read("db")).isEqualTo("two");
    assertThat(read("near")).isEqualTo("one");
    assertThat(read("away")).isEqualTo("one");
    assertThat(claims.objects().snapshots().list()).isEmpty();
    expectOnly(volumeOf("db"), volumeOf("near"), volumeOf("away"));
  }

  @Test
  void itIsRestoredInPlaceAfterARollback() {
    move(TO_FAR);
    claims.moves().rollBack(DB, GENTLY, teller);

    claims.snapshots().restore(DB, "monday");

    assertThat(read("db")).isEqualTo("one");
    expectOnly(volumeOf("db"));
  }

  @Test
  void restoringAndDeletingItInMidMoveLeaveTheWayBackOpen() {
    String old = volumeOf("db");
    apply(localClass("near", ""));
    move(MoveRequest.to("near").build());

    claims.snapshots().restore(DB, "monday");
    claims.snapshots().delete(ref("monday"));

    assertThat(read("db")).isEqualTo("one");
    assertThat(claims.objects().claims().get(DB).className()).contains("near");
    refused("give --force", () -> claims.moves().rollBack(DB, GENTLY, teller));
    claims.moves().rollBack(DB, GENTLY.withForce(true), teller);
    assertThat(read("db")).isEqualTo("two");
    expectOnly(old);
  }

  private static ClaimSpec.Builder ofMonday(String claim) {
    return ClaimSpec.builder(ref(claim)).fromSnapshot("monday");
  }
}
