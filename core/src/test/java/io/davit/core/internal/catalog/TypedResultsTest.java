package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.core.MountOptions;
import io.davit.core.Problem;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.ClaimSpec;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Finding;
import io.davit.core.claims.MountInfo;
import io.davit.core.claims.ObjectInfo;
import io.davit.core.claims.PlaceInfo;
import io.davit.core.claims.ReclaimPolicy;
import io.davit.core.claims.StoredObjects;
import io.davit.core.claims.VolumeInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class TypedResultsTest extends CatalogFixture {
  @Test
  void claimsAndVolumesAreListedAndFoundAfterARestart() {
    String name = bind(growable("fast"), volume("disk", "1Gi", ""), claim("a", "1500Mi"));
    apply(claim("b", "1Gi", "storageClassName: none").replace("name: b", "name: b, namespace: x"));
    restart();
    StoredObjects objects = claims.objects();

    assertThat(objects.claims().list())
        .extracting(ClaimInfo::name, ClaimInfo::phase, ClaimInfo::sizeBytes)
        .containsExactly(
            tuple("a", ClaimInfo.Phase.BOUND, 2 * Sizes.GIB),
            tuple("b", ClaimInfo.Phase.PENDING, 0L));
    assertThat(objects.claims().list("x")).extracting(ObjectInfo::name).containsExactly("b");
    assertThat(objects.claims().get(ref("a")).requestedBytes()).isEqualTo(1500 * Sizes.MIB);
    assertThat(objects.claims().find(ref("b"))).isEmpty();
    assertThatThrownBy(() -> objects.claims().get(ref("b")))
        .hasMessage("there is no claim default/b");
    assertThat(objects.volumes().list())
        .extracting(
            VolumeInfo::name, VolumeInfo::phase, VolumeInfo::reclaimPolicy, VolumeInfo::isOwned)
        .containsExactly(
            tuple("disk", VolumeInfo.Phase.AVAILABLE, ReclaimPolicy.RETAIN, false),
            tuple(name, VolumeInfo.Phase.BOUND, ReclaimPolicy.DELETE, true));
    assertThat(objects.volumes().get(name).claim()).contains(ref("a"));
  }

  @Test
  void noResultShowsAKey() {
    apply(
        storageClass("fast", "parameters: {key: canary}"),
        "apiVersion: v1\nkind: Secret\nmetadata: {name: s}\ndata: {key: Y2FuYXJ5}");

    assertThat(claims.objects().classes().get("fast").parameters())
        .containsEntry("key", Secret.MASK);
    assertThat(claims.objects().classes().get("fast").manifest()).doesNotContain("canary");
    assertThat(claims.objects().secrets().list())
        .isNotEmpty()
        .allSatisfy(one -> assertThat(one.manifest()).doesNotContain("canary", "Y2FuYXJ5"));

    claims.deleteClass("fast");
    PlaceInfo place = claims.objects().places().list().findAny().orElseThrow();
    assertThat(place.toString()).contains("memory").doesNotContain("canary");
    claims.forgetPlace(place.name());
    assertThat(claims.objects().places().find(place.name())).isEmpty();
  }

  @Test
  void readingAnAbsentHomeCreatesNothing() {
    Path absent = folder.resolve("absent");

    List<ClaimInfo> all = Claims.read(absent, objects -> objects.claims().list().toList());

    assertThat(all).isEmpty();
    assertThat(absent).doesNotExist();
  }

  @Test
  void aLostDirectoryShowsInMountsAuditAndProblems() throws IOException {
    Path target = folder.resolve("data");
    claims.create(ClaimSpec.builder(ref("a")).size("1Gi").build());
    claims.mount(ref("a"), target, MountOptions.defaults());

    MountInfo working = claims.diagnostics().mounts(true).get(0);
    assertThat(working.target()).isEqualTo(target);
    assertThat(working.claim()).contains(ref("a"));
    assertThat(working.usage()).isPresent();
    assertThat(working.problem()).isEmpty();
    AuditReport clean = claims.diagnostics().audit();
    assertThat(clean.confirmed()).isEqualTo(1);
    assertThat(clean.searched()).containsExactly("class local", "this home");

    Files.move(target.toRealPath().getParent(), folder.resolve("taken"));

    MountInfo broken = claims.diagnostics().mounts(true).get(0);
    assertThat(broken.usage()).isEmpty();
    assertThat(broken.problem()).isPresent();
    assertThat(claims.diagnostics().audit().findings())
        .extracting(Finding::verdict, Finding::name)
        .containsExactly(tuple(Finding.Verdict.MISSING, working.volume().name()));
    assertThat(claims.diagnostics().problems())
        .extracting(Problem::kind)
        .contains(Problem.Kind.BROKEN_MOUNT);
  }

  @Test
  void aPendingClaimIsExplained() {
    apply(volume("tiny", "1Gi", "storageClassName: fast"), claim("a", "5Gi"));

    ClaimExplanation why = claims.diagnostics().explain(ref("a"));

    assertThat(why.nearMisses())
        .extracting(ClaimExplanation.NearMiss::volume)
        .containsExactly("tiny");
    assertThat(why.refusal().map(StorageException::kind)).contains(ErrorKind.NOT_FOUND);
    assertThat(why.provisioner()).isEmpty();
    assertThat(why.match()).isEmpty();
  }

  @Test
  void unfinishedWorkHasAKindAndASubject() {
    bind(growable("fast"), claim("a", "1Gi"));
    backEnd.fail("expand", ErrorKind.OUTCOME_UNKNOWN);
    backEnd.fail("provision", ErrorKind.UNAVAILABLE);
    apply(claim("a", "2Gi"), claim("b", "1Gi"));

    assertThat(claims.diagnostics().problems())
        .extracting(Problem::kind, Problem::subject)
        .contains(
            tuple(Problem.Kind.UNFINISHED_PROVISION, stored("b").provisionedName()),
            tuple(Problem.Kind.UNFINISHED_GROWTH, "default/a"));
    ClaimExplanation why = claims.diagnostics().explain(ref("b"));
    assertThat(why.provisioner()).contains("memory");
    assertThat(why.lastFailure().orElseThrow()).contains("planted fault");
  }
}
