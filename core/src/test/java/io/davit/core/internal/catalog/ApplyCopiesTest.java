package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.core.claims.ClaimResult;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Manifests;
import io.davit.core.internal.objects.Key;
import java.util.List;
import org.junit.jupiter.api.Test;

class ApplyCopiesTest extends CopyFixture {
  @Test
  void aFailedCopyIsRemovedThoughAVolumeIsReservedForItsName() {
    apply(
        volume("spare", "1Gi", "claimRef: {namespace: default, name: copy}")
            .replace("local.", "copying."));
    store.fail("clone", ErrorKind.FAILED);

    assertThat(problem(claim("copy", "1Gi", ofClaim("db")))).hasMessageContaining("planted fault");

    assertThat(store.volumes).containsOnlyKeys(claims.volume(DB).handle());
  }

  @Test
  void aChainIsMadeInAnyOrderAndCanBeAppliedAgain() {
    String[] input = {
      claim("last", "3Gi", ofSnapshot("s")),
      snapshot("s", "copy", "volumeSnapshotClassName: plain"),
      claim("copy", "2Gi", ofClaim("db")),
      snapshotClass("plain", false, "deletionPolicy: Delete")
    };
    store.slowTries.set(2);
    assertThat(apply(input)).hasSize(2).allMatch(result -> result.problem().isEmpty());
    assertThat(read("last")).isEqualTo("one");
    assertThat(claims.snapshots().snapshot(ref("s")).sizeBytes()).isEqualTo(2 * Sizes.GIB);

    claims.deleteClaim(DB);
    String before = state();
    assertThat(apply(input)).allMatch(result -> result.problem().isEmpty());
    apply(export(Key.snapshot(ref("s"))), export(Key.claim(ref("last"))), claim("copy", "2Gi"));
    assertThat(state()).isEqualTo(before);
  }

  @Test
  void aSourceThatIsStillToComeHasTheFileSystemOfItsClass() {
    String xfs = copyingClass("parameters: {csi.storage.k8s.io/fstype: xfs}");
    refused("cannot hold xfs", () -> apply(xfs, claim("copy", "1Gi", ofClaim("db"))));

    bind(xfs, claim("new", "1Gi"), claim("copy", "1Gi", ofClaim("new")));
    assertThat(claims.volume(ref("copy")).fsType()).contains("xfs");
  }

  @Test
  void aCopyWaitsForItsSourceAndTakesNoOtherVolume() {
    apply(volume("free", "1Gi", "storageClassName: fast"));
    assertThat(problem(claim("copy", "1Gi", ofSnapshot("s"))))
        .hasMessageContaining("there is no snapshot default/s");
    assertThat(store.volumes).hasSize(1);

    apply(snapshot("s", "db", ""));
    assertThat(read("copy")).isEqualTo("one");
    assertThat(storedVolume("free").claim()).isEmpty();
  }

  @Test
  void aSnapshotThatFailsStaysWithItsCauseAndStopsNoOtherClaim() {
    store.fail("snapshot", ErrorKind.NO_ROOM);
    List<ClaimResult> results =
        apply(
            snapshot("s", "db", ""), claim("copy", "1Gi", ofSnapshot("s")), claim("other", "1Gi"));
    assertThat(results.get(0).problem().orElseThrow()).hasMessageContaining("planted fault");
    assertThat(results.get(1).problem()).isEmpty();
    assertThat(told).anyMatch(line -> line.startsWith("snapshot default/s is not taken"));

    store.faults.clear();
    apply(snapshot("s", "db", ""));
    assertThat(read("copy")).isEqualTo("one");
  }

  @Test
  void badInputIsRefusedWhole() {
    claims.snapshots().take(DB, "s");
    refused("cannot have only 1Mi", () -> apply(claim("c", "1Mi", ofSnapshot("s"))));
    refused(
        "cannot have only 1Gi",
        () ->
            apply(
                claim("c", "1Gi", ofSnapshot("t")), snapshot("t", "new", ""), claim("new", "2Gi")));
    refused(
        "copy of itself",
        () -> apply(claim("a", "1Gi", ofClaim("b")), claim("b", "1Gi", ofClaim("a"))));
    refused("spec.volumeName", () -> apply(claim("c", "1Gi", "volumeName: v, " + ofClaim("db"))));
    refused("the namespace other", () -> apply(claim("c", "1Gi", ofClaim("db, namespace: other"))));
    refused("\"Secret\"", () -> apply(claim("c", "1Gi", "dataSource: {kind: Secret, name: x}")));
    refused(
        "Backup.example.com",
        () ->
            apply(claim("c", "1Gi", "dataSource: {apiGroup: example.com, kind: Backup, name: x}")));
    refused(
        "remove one",
        () ->
            apply(
                claim(
                    "c",
                    "1Gi",
                    ofClaim("db") + ", dataSource: {kind: PersistentVolumeClaim, name: x}")));
    refused("no copy of snapshot default/s", () -> apply(claim("db", "1Gi", ofSnapshot("s"))));
    refused("cannot change", () -> apply(snapshot("s", "web", "")));
    refused(
        "only a cluster",
        () ->
            apply(
                snapshot("t", "x", "").replace("persistentVolumeClaim", "volumeSnapshotContent")));
    refused(
        "\"tier\"",
        () -> apply(snapshotClass("c", false, "deletionPolicy: Delete\nparameters: {tier: cold}")));
    refused("deletionPolicy", () -> apply(snapshotClass("c", false, "")));
    refused(
        "is for the driver memory",
        () ->
            apply(
                snapshot("t", "db", "volumeSnapshotClassName: c"),
                snapshotClass("c", false, "deletionPolicy: Delete").replace("copying", "memory")));
  }

  @Test
  void aClustersContentIsSkippedAndNotTakenForASlip() {
    Manifests input =
        Manifests.parse(snapshot("s", "db", "").replace("VolumeSnapshot", "VolumeSnapshotContent"));
    assertThat(input.skipped()).singleElement().asString().contains("does not keep this kind");
  }

  @Test
  void validateSeesASourceInTheSameInput() {
    Manifests input =
        Manifests.parse(
            String.join(
                "\n---\n", copyingClass(""), claim("c", "1Gi", ofClaim("a")), claim("a", "2Gi")));
    refused("of claim default/a has 2Gi", () -> Claims.validate(claims.runtime(), input));
  }
}
