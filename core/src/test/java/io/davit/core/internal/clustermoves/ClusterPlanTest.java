package io.davit.core.internal.clustermoves;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.FileFeature;
import io.davit.api.ObjectRef;
import io.davit.core.claims.InputException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.migration.ExportedObjects;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.UnfinishedImport;
import io.davit.core.moves.ClaimSelection;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MoveRequest;
import java.time.Instant;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterPlanTest extends MovingClaim {
  @BeforeEach
  void beginPlainly() {
    begin(Setting.PLAIN);
  }

  private MovePlan plan() {
    return mover().plan(CLAIM, EVICTING);
  }

  private void assertBlocked(MoveRequest request, String... words) {
    int writes = cluster.writes.size();
    assertThat(mover().plan(CLAIM, request).reasons()).singleElement().asString().contains(words);
    assertThatThrownBy(() -> mover().apply(CLAIM, request, listener))
        .isInstanceOf(InputException.class);
    assertThat(cluster.writes).hasSize(writes);
  }

  private void refuse(ApiResource refused, Predicate<JsonNode> which, String words) {
    cluster.admission =
        (kind, object) -> {
          if (kind == refused && which.test(object)) {
            throw ErrorKind.DENIED.error("it is forbidden").withDetail(words);
          }
        };
  }

  private void measure(long used, long capacity) {
    cluster.stats =
        json(
            "{'pods': [{'volume': [{'pvcRef': {'namespace': 'shop', 'name': 'data'}, 'usedBytes': %d, 'capacityBytes': %d}]}]}"
                .formatted(used, capacity));
  }

  private void addVolume(Consumer<ObjectNode> spec) {
    ObjectNode other = ExportedObjects.creatable(original);
    other.withObject("/metadata").put("name", "other");
    spec.accept(other.withObject("/spec"));
    cluster.add(ApiResource.VOLUME, other);
  }

  @Test
  void aPlanSaysWhatWouldHappenAndChangesNothing() {
    measure(5000, 1 << 30);
    MovePlan plan = plan();
    assertThat(plan.status()).isEqualTo(MovePlan.Status.READY);
    assertThat(plan.fromClass()).contains("slow");
    assertThat(plan.sizeBytes()).hasValue(1 << 30);
    assertThat(plan.usedBytes()).hasValue(5000);
    assertThat(plan.users()).containsExactly("pod db-0");
    assertThat(plan.notes()).anyMatch(note -> note.contains("goes on naming class slow"));
    assertThat(cluster.writes).isEmpty();
  }

  @Test
  void theUseOfALargerFileSystemIsNotTheVolumes() {
    measure(1L << 35, 1L << 40);
    assertThat(plan().usedBytes()).isEmpty();
    assertThat(plan().notes()).anyMatch(note -> note.contains("unknown until the first pass"));
    cluster.forbidden = "get Stats"::equals;
    assertThat(plan().status()).isEqualTo(MovePlan.Status.READY);
  }

  @ParameterizedTest
  @CsvSource({
    "true, , 'rsync, in passes'",
    "false, , 'GNU tar, in one pass with the application stopped'",
    "false, davit:test, GNU tar",
    "'', , 'if the image has it, rsync'",
    "false, other:1, 'if the image has it, rsync'"
  })
  void thePlanNamesTheToolOnlyIfItIsKnown(String hasRsync, @Nullable String image, String words) {
    ObjectNode lease = ApiResource.LEASE.object(OWN, WellKnownNames.LEASE);
    MoveMarks.annotations(lease).put(WellKnownNames.HAS_RSYNC, hasRsync);
    cluster.add(ApiResource.LEASE, lease);
    settings = new MoverSettings(OWN, Optional.ofNullable(image), Optional.empty(), false);
    assertThat(plan().method().orElseThrow()).startsWith(words);
  }

  @Test
  void withNoControllerInSightAnImageMustBeGiven() {
    cluster.forbidden = "list Deployment"::equals;
    assertBlocked(EVICTING, "give --image");
    settings = new MoverSettings(OWN, Optional.of("other:1"), Optional.empty(), false);
    assertThat(plan().status()).isEqualTo(MovePlan.Status.READY);
  }

  @Test
  void theControllersPullSecretsAreKnownNotToServe() {
    cluster.edit(
        ApiResource.DEPLOYMENT,
        OWN + "/davit-controller",
        it -> it.withArray("/spec/template/spec/imagePullSecrets").addObject().put("name", "pull"));
    assertThat(plan().notes())
        .anyMatch(note -> note.contains("pull secrets (pull) do not serve the namespace shop"));
  }

  @Test
  void whatOurDriverCannotKeepNeedsAFlag() {
    begin(
        spec -> spec.putArray("accessModes").add("ReadWriteMany"),
        fast -> fast.put("provisioner", "plain.davit.io"));
    assertBlocked(EVICTING, "--allow-loss owners,access-modes");
    MoveRequest allowing =
        to("fast").allowLossOf(Set.of(FileFeature.OWNERS)).allowFewerAccessModes(true).build();
    mover().apply(CLAIM, allowing, listener);
    assertThat(volume().accessModes()).containsExactly(AccessMode.READ_WRITE_ONCE);
    assertThat(Json.texts(cluster.node.copyPods.get(0).at("/spec/containers/0/command")))
        .contains("allowed=owners");
  }

  @Test
  void aClassMustExistMakeVolumesAndBeValid() {
    addClass("static", "kubernetes.io/no-provisioner", unchanged -> {});
    addClass("bad", "plain.davit.io", bad -> bad.putObject("parameters").put("colour", "red"));
    assertBlocked(to("fats").build(), "\"fats\"", "fast");
    assertBlocked(to("../x").build(), "\"../x\"");
    assertBlocked(to("static").build(), "makes no volumes");
    assertBlocked(to("bad").allowLossOf(Set.of(FileFeature.OWNERS)).build(), "colour");
  }

  @Test
  void aMissingClaimIsInThePlan() {
    assertThat(mover().plan(ObjectRef.of("shop", "none"), EVICTING).reasons())
        .containsExactly("there is no such claim");
  }

  @Test
  void aSecondMoveIsRefusedUntilTheFirstHasEnded() {
    cluster.killAfter(4, this::apply);
    assertThat(plan().status()).isEqualTo(MovePlan.Status.BEGUN);
    assertBlocked(to("slow").build(), "is being moved to class fast");
    assertBlocked(to("fast").sizeBytes(2L << 30).build(), "has asked for 1Gi");
    apply();
    assertThat(plan().status()).isEqualTo(MovePlan.Status.MOVED);
    assertBlocked(to("slow").build(), "--cluster --finish");
  }

  @Test
  void aMoveInAnotherNamespacesJournalIsNoticed() {
    cluster.killAfter(4, this::apply);
    settings = new MoverSettings("elsewhere", Optional.of("other:1"), Optional.empty(), false);
    assertBlocked(EVICTING, "--davit-namespace");
  }

  @Test
  void aSecondObjectForTheDataBlocks() {
    addVolume(spec -> {});
    assertBlocked(EVICTING, "volume other points to the same data");
  }

  @Test
  void aFreeVolumeOfTheClassBlocks() {
    addVolume(
        spec -> {
          spec.put("storageClassName", "fast").remove("claimRef");
          spec.withObject("/csi").put("volumeHandle", "theirs");
        });
    cluster.settle();
    assertBlocked(EVICTING, "the existing volume other");
  }

  @Test
  void anUnfinishedImportBlocks() {
    String mark = new UnfinishedImport(claim(), volume()).beginning(Instant.now());
    cluster.edit(
        ApiResource.CLAIM,
        "shop/data",
        pvc -> MoveMarks.annotations(pvc).put(UnfinishedImport.ANNOTATION, mark));
    assertBlocked(EVICTING, "an import into it has not finished", "kubectl annotate pvc data");
  }

  @Test
  void aVolumeFromGitBlocksUntilSyncIsPaused() {
    editVolume(pv -> MoveMarks.annotations(pv).put("argocd.argoproj.io/tracking-id", "shop"));
    assertBlocked(EVICTING, "Argo CD manages volume", "--sync-paused");
    settings = new MoverSettings(OWN, Optional.empty(), Optional.empty(), true);
    assertThat(plan().status()).isEqualTo(MovePlan.Status.READY);
  }

  @Test
  void aClaimThatGoesWithItsPodBlocks() {
    cluster.edit(
        ApiResource.CLAIM,
        "shop/data",
        claim ->
            claim
                .withArray("/metadata/ownerReferences")
                .add(json("{'kind': 'Pod', 'name': 'db-0'}")));
    assertBlocked(EVICTING, "deleted with its owner, Pod db-0");
  }

  @Test
  void aBudgetThatCanNeverAllowItBlocks() {
    cluster.add(
        ApiResource.BUDGET,
        json(
            """
            {'metadata': {'namespace': 'shop', 'name': 'all'}, 'spec': {'selector': {}},
             'status': {'expectedPods': 1, 'desiredHealthy': 1}}"""));
    assertBlocked(EVICTING, "budget all lets at most 0 pods be down");
    assertThat(mover().plan(CLAIM, to("fast").evict(false).build()).reasons()).isEmpty();
  }

  @Test
  void missingRightsAreNamed() {
    cluster.forbidden = Set.of("delete PersistentVolume", "get Log")::contains;
    assertBlocked(EVICTING, "you may not delete persistentvolumes, get pods/log in shop");
  }

  @Test
  void podSecurityAndQuotasAreNamedWithTheirRemedies() {
    refuse(ApiResource.POD, any -> true, "violates PodSecurity \"restricted:latest\"");
    assertBlocked(EVICTING, "restricted:latest", "enforce=baseline");
    refuse(ApiResource.CLAIM, any -> true, "exceeded quota: small");
    assertBlocked(EVICTING, "exceeded quota: small", "raise the quota");
  }

  @Test
  void aQuotaThatDemandsLimitsGetsThem() {
    refuse(ApiResource.POD, pod -> pod.findValue("limits") == null, "must specify limits.cpu");
    apply();
    assertThat(cluster.node.copyPods).hasSize(2).allMatch(pod -> pod.findValue("limits") != null);
  }

  @Test
  void aSmallestSizeForClaimsIsHeeded() {
    refuse(
        ApiResource.CLAIM, claim -> new ClaimObject(claim).requestBytes() < 1 << 30, "minimum 1Gi");
    assertThat(apply().phase()).isEqualTo(MovePhase.MOVED);
  }

  @Test
  void aSelectionGoesByTheVolumesClassAndLeavesOutTemporaryClaims() {
    ClaimSelection all = ClaimSelection.all();
    forEachWrite(
        () -> begin(Setting.PLAIN),
        this::apply,
        count -> {
          cluster.killAfter(count, this::apply);
          boolean moved = phase().orElseThrow() == MovePhase.MOVED;
          assertThat(mover().select(all)).containsExactly(CLAIM);
          assertThat(mover().select(all.ofClass(moved ? "fast" : "slow"))).containsExactly(CLAIM);
          assertThat(mover().select(all.ofClass(moved ? "slow" : "fast"))).isEmpty();
        });
    assertThat(mover().select(all.inNamespace("other"))).isEmpty();
    assertThat(mover().select(all.withLabels("a=b"))).isEmpty();
  }

  @Test
  void anEntryOfALaterFormatIsRefused() {
    cluster.killAfter(1, this::apply);
    cluster
        .all(ApiResource.CONFIG_MAP)
        .get(0)
        .withObject("/metadata/labels")
        .put(ClusterJournal.LABEL, "v2");
    assertThatThrownBy(this::rollBack)
        .hasMessageContaining("not a move that this version can read");
  }
}
