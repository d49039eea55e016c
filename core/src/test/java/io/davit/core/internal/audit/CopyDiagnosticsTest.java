package io.davit.core.internal.audit;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.Problem;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.internal.node.CopyHolds;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What {@code doctor} and {@code explain} say of snapshots and copies. */
class CopyDiagnosticsTest extends AlbumFixture {
  private static final ObjectRef NIGHTLY = ObjectRef.of("default", "nightly");
  private static final ObjectRef COPY = ObjectRef.of("default", "copy");
  private static final String FROM_NIGHTLY =
      "dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}";
  private static final String FROM_DATA = "dataSource: {kind: PersistentVolumeClaim, name: data}";

  @Test
  void aClaimWaitsForItsSnapshotIsCopiedAndThenNamesItsOrigin() {
    album.stalls = true;
    applySnapshot("nightly");
    applyClaim("copy", FROM_NIGHTLY);
    assertThat(explain(COPY).waitsForSource()).isTrue();
    assertThat(explain(COPY).lines().get(1))
        .startsWith("it waits for its source: snapshot default/nightly is not taken yet");
    assertThat(explain(DATA).toString()).contains("default/nightly, which is not ready: ");
    assertThat(problems())
        .containsExactly(
            "UNFINISHED_SNAPSHOT snapshot default/nightly is unfinished; if it was cut short, run: davit snapshot default/data nightly; or give it up with: davit delete snapshot default/nightly");

    album.stalls = false;
    claims.snapshots().take(DATA, "nightly");
    album.stalls = true;
    applyClaim("copy", FROM_NIGHTLY);
    String copying =
        "claim default/copy is being copied from snapshot default/nightly; if that was cut short, create or apply it again; or give it up with: davit delete claim default/copy";
    assertThat(explain(COPY).waitsForSource()).isFalse();
    assertThat(explain(COPY).lines()).contains(copying);
    assertThat(problems()).containsExactly("UNFINISHED_COPY " + copying);

    album.stalls = false;
    applyClaim("copy", FROM_NIGHTLY);
    assertThat(explain(COPY).lines())
        .endsWith("it was restored from snapshot default/nightly of 1970-01-01T00:00:00Z");
    assertThat(explain(DATA).snapshots()).containsExactly(NIGHTLY);
    assertThat(explain(DATA).lines())
        .endsWith("it has snapshot default/nightly, taken at 1970-01-01T00:00:00Z");
    assertThat(problems()).isEmpty();
  }

  @Test
  void aCloneNamesItsSourceEvenAfterThatHasGone() {
    applyClaim("copy", FROM_DATA);
    claims.deleteClaim(DATA);

    assertThat(explain(COPY).lines()).endsWith("it began as a clone of claim default/data");
  }

  @Test
  void anUnfinishedRestoreInPlaceNeverSuggestsDeletingTheClaim() {
    applySnapshot("nightly");
    album.stalls = true;
    assertFails(ErrorKind.UNAVAILABLE, () -> claims.snapshots().restore(DATA, "nightly"));

    assertThat(problems())
        .singleElement()
        .asString()
        .contains("run: davit restore default/data default/nightly", "davit delete volume pvc-")
        .doesNotContain("delete claim", data.name());
  }

  @Test
  void aDeleteThatWaitsForSnapshotsNamesThem() {
    applySnapshot("nightly");
    album.keepsSources = true;
    claims.deleteClaim(DATA);
    assertThat(problems())
        .singleElement()
        .asString()
        .startsWith("WAITING_DELETE deletion of volume " + data.name())
        .endsWith("run: davit delete snapshot default/nightly");

    claims.snapshots().delete(NIGHTLY);
    assertThat(problems()).isEmpty();
  }

  @Test
  void onlyAHoldThatNoIntentExplainsIsStray() throws IOException {
    album.stalls = true;
    applySnapshot("nightly");
    applyClaim("copy", FROM_DATA);
    VolumeSpec clone = VolumeSpec.builder("direct", "album").fromVolume(data).build();
    assertFails(ErrorKind.UNAVAILABLE, () -> runtime.provision(clone));
    assertFails(ErrorKind.UNAVAILABLE, () -> runtime.snapshots().take(data, "direct"));
    assertFails(ErrorKind.UNAVAILABLE, () -> claims.unclaimed().snapshots().take(data, "by-csi"));
    CopyHolds holds = new CopyHolds(home);
    assertThat(holds.on(CopyHolds.Against.WRITING, "volume " + data.handle())).hasSize(5);
    List<String> explained = problems();
    assertThat(explained).hasSize(5).allMatch(line -> line.startsWith("UNFINISHED_"));

    holds.place(CopyHolds.Against.WRITING, "volume v1:a", "lost", "snapshot lost");
    Problem stray = claims.diagnostics().problems().get(claims.diagnostics().problems().size() - 1);

    assertThat(stray.kind()).isEqualTo(Problem.Kind.STRAY_HOLD);
    assertThat(stray.message())
        .startsWith("volume v1:a cannot be written, for the sake of snapshot lost")
        .endsWith("rm " + stray.subject());
    Files.delete(Path.of(stray.subject()));
    assertThat(problems()).isEqualTo(explained);
  }

  private ClaimExplanation explain(ObjectRef claim) {
    return claims.diagnostics().explain(claim);
  }

  private List<String> problems() {
    return claims.diagnostics().problems().stream()
        .filter(problem -> problem.kind() != Problem.Kind.NOT_PRIVILEGED)
        .map(problem -> problem.kind() + " " + problem.message())
        .toList();
  }
}
