package io.davit.core.internal.clustermoves;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.claims.InputException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.mirror.Pass;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveProgress;
import io.davit.core.moves.MoveRequest;
import io.davit.core.moves.RollbackOptions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A move's course, and what becomes of it when something fails. */
class ClusterMoveTest extends MovingClaim {
  @BeforeEach
  void beginPlainly() {
    begin(Setting.PLAIN);
  }

  private void assertFails(ErrorKind kind, String... words) {
    assertThatThrownBy(this::apply)
        .isInstanceOfSatisfying(StorageException.class, e -> assertThat(e.kind()).isEqualTo(kind))
        .isNotInstanceOf(InputException.class)
        .hasMessageContainingAll(words);
  }

  private void grow(String size) {
    cluster.edit(
        ApiResource.CLAIM,
        "shop/data",
        claim -> claim.withObject("/spec/resources/requests").put("storage", size));
  }

  private ObjectNode temporary(String suffix) {
    return cluster.all(ApiResource.CLAIM).stream()
        .filter(claim -> Meta.name(claim).endsWith(suffix))
        .findFirst()
        .orElseThrow();
  }

  @Test
  void theClaimKeepsItsManifestAndTheOldVolumeIsKeptUntilTheFinish() {
    JsonNode manifest = claim().spec().deepCopy();
    MoveRequest larger = to("fast").sizeBytes(2L << 30).build();
    MoveInfo move = mover().apply(CLAIM, larger, listener).orElseThrow();

    assertThat(cluster.node.applicationHas(volume().handle())).isTrue();
    assertThat(cluster.node.passes).containsExactly("live", "last");
    assertThat(claim().spec()).isEqualTo(manifest);
    assertThat(claim().capacity()).isEqualTo("2Gi");
    assertThat(move.newVolume()).contains(Meta.name(original));
    assertThat(mover().list()).containsExactly(move);
    VolumeObject old =
        new VolumeObject(cluster.get(ApiResource.VOLUME, move.oldVolume()).orElseThrow());
    assertThat(List.of(old.phase(), old.reclaimPolicy(), old.className()))
        .containsExactly("Released", "Retain", "slow");
    assertThat(steps)
        .filteredOn(step -> step.doneBytes().isPresent())
        .extracting(MoveProgress::phase)
        .containsExactly(MovePhase.COPYING, MovePhase.LAST_PASS);

    assertThat(mover().finish(CLAIM, listener)).isTrue();
    assertEndedOn("fast");
    assertThat(mover().finish(CLAIM, listener)).isFalse();
    assertThat(mover().apply(CLAIM, EVICTING, listener)).isEmpty();
  }

  @Test
  void aClaimCanMoveAgain() {
    apply();
    finish();
    mover().apply(CLAIM, to("slow").build(), listener);
    finish();
    assertEndedOn("slow");
  }

  @Test
  void theCopyRunsBesideTheApplicationWithNoMorePowerThanItNeeds() {
    cluster.edit(
        ApiResource.POD,
        "shop/db-0",
        pod ->
            pod.withObject("/spec")
                .setAll(json("{'nodeSelector': {'a': 'b'}, 'tolerations': [{'key': 'db'}]}")));
    apply();
    JsonNode live = cluster.node.copyPods.get(0).path("spec");
    JsonNode last = cluster.node.copyPods.get(1).path("spec");
    assertThat(live.path("affinity").findValue("values")).isEqualTo(Json.array(List.of("worker")));
    assertThat(last.at("/nodeSelector/a").asText()).isEqualTo("b");
    for (JsonNode pod : List.of(live, last)) {
      JsonNode container = pod.at("/containers/0");
      assertThat(pod.at("/tolerations/0/key").asText()).isEqualTo("db");
      assertThat(pod.path("automountServiceAccountToken").asBoolean(true)).isFalse();
      assertThat(container.at("/volumeMounts/1"))
          .isEqualTo(json("{'name': 'source', 'mountPath': '/davit/source', 'readOnly': true}"));
      assertThat(container.path("imagePullPolicy").asText()).isEqualTo("Never");
      String script = container.at("/command/2").asText();
      assertThat(script.replace("$$", "")).doesNotContain("$");
      assertThat(script.replace("$$", "$"))
          .isEqualTo(Pass.measuring(VolumeMode.FILESYSTEM).command("", "").get(2));
    }
  }

  @Test
  void aClaimForOnePodGetsNoLivePass() {
    begin(spec -> spec.putArray("accessModes").add("ReadWriteOncePod"), fast -> {});
    apply();
    assertThat(cluster.node.passes).containsExactly("mount", "last");
  }

  @Test
  void aReadOnlyClaimIsFilledThroughAWritableOne() {
    begin(spec -> spec.putArray("accessModes").add("ReadOnlyMany"), fast -> {});
    List<String> modes = new ArrayList<>();
    cluster.controllers.quirks.put(
        "fast", pv -> modes.addAll(Json.texts(pv.at("/spec/accessModes"))));
    apply();
    assertThat(modes).containsExactly("ReadWriteOnce", "ReadOnlyMany");
    assertThat(volume().accessModes()).containsExactly(AccessMode.READ_ONLY_MANY);
  }

  @ParameterizedTest
  @CsvSource({"'', 2000, regroup=", "3000, 3000, regroup=2000:3000"})
  void podsKeepTheirGroup(String given, int expected, String argument) {
    editVolume(pv -> MoveMarks.annotations(pv).put(Volume.GROUP_ID_ANNOTATION, "2000"));
    if (!given.isEmpty()) {
      cluster.controllers.quirks.put(
          "fast", pv -> MoveMarks.annotations(pv).put(Volume.GROUP_ID_ANNOTATION, given));
    }
    apply();
    assertThat(volume().groupId()).hasValue(expected);
    assertThat(Json.texts(cluster.node.copyPods.get(1).at("/spec/containers/0/command")))
        .contains(argument);
  }

  @Test
  void aRetainThatWasChosenByHandCarriesOverAndKeepsTheOldVolume() {
    editVolume(pv -> pv.withObject("/spec").put("persistentVolumeReclaimPolicy", "Retain"));
    String kept = apply().oldVolume();
    finish();
    assertThat(volume().reclaimPolicy()).isEqualTo("Retain");
    assertThat(lines)
        .contains("volume " + kept + " is kept, Released, since its reclaim policy is Retain");
    assertNothingLeftBut("slow", "fast");
  }

  @Test
  void aBudgetThatBlocksNeverClosesTheGate() {
    cluster.budget = Optional.of("it would violate the budget");
    cluster.onSleep = () -> assertThat(claim().phase()).isEqualTo("Bound");
    assertFails(ErrorKind.UNAVAILABLE, "let pod db-0 go", "violate the budget", "can be used");
    assertThat(phase()).contains(MovePhase.COPYING);
    cluster.onSleep = () -> {};
    cluster.budget = Optional.empty();
    apply();
    finish();
    assertEndedOn("fast");
  }

  @Test
  void aBudgetThatBlocksLateOpensTheGateAgain() {
    cluster.eager = false;
    whenWaitingIn(MovePhase.STOPPING, () -> cluster.budget = Optional.of("no"));
    assertFails(ErrorKind.UNAVAILABLE, "disruption budget");
    assertRunsOn("slow");
  }

  @Test
  void withoutEvictionItWaitsForThePodsToEnd() {
    MoveRequest patient = to("fast").evict(false).build();
    assertThatThrownBy(() -> mover().apply(CLAIM, patient, listener))
        .hasMessageContainingAll("60 s of waiting for pod db-0 to end", "--to fast --apply");
    assertRunsOn("slow");

    whenWaitingIn(
        MovePhase.STOPPING,
        () ->
            cluster.remove(
                ApiResource.POD, cluster.get(ApiResource.POD, "shop/db-0").orElseThrow()));
    mover().apply(CLAIM, patient, listener);
    finish();
    assertEndedOn("fast");
    assertThat(cluster.writes).noneMatch(write -> write.startsWith("evict"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"live", "last"})
  void aTargetThatFillsUpIsRemoved(String purpose) {
    begin(spec -> {}, fast -> fast.put("reclaimPolicy", "Retain"));
    cluster.node.faults.put(purpose, "davit failed NO_ROOM the new volume is full");
    assertFails(ErrorKind.NO_ROOM, "the new volume is full", "has been rolled back");
    assertEndedOn("slow");
  }

  @Test
  void aTargetThatGoesAwayLeavesTheClaimUsable() {
    cluster.node.faults.put("last", "");
    whenWaitingIn(
        MovePhase.LAST_PASS, () -> cluster.controllers.backEndError = Optional.of("no route"));
    assertFails(ErrorKind.UNAVAILABLE, "no progress for 60 s", "no route", "--rollback");
    assertThat(phase()).contains(MovePhase.ROLLING_BACK);
    assertRunsOn("slow");
    cluster.controllers.backEndError = Optional.empty();
    mover().rollBack(CLAIM, RollbackOptions.defaults(), listener);
    assertEndedOn("slow");
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "RAW_TO_DELAYED_RETAIN"})
  void aClassThatGivesNoVolumeIsReportedInItsProvisionersWords(Setting setting) {
    begin(setting);
    cluster.controllers.backEndError = Optional.of("the pool is full");
    assertFails(ErrorKind.UNAVAILABLE, "the pool is full");
    assertEndedOn("slow");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "{'capacity': {'storage': '1Mi'}} | has 1Mi and not 1Gi",
        "{'accessModes': ['ReadOnlyMany']} | has the access modes [ReadOnlyMany]",
        "{'volumeMode': 'Block'} | has the volume mode Block"
      })
  void aVolumeThatDoesNotFitIsFoundBeforeAnythingStops(String fields, String words) {
    cluster.controllers.quirks.put("fast", pv -> pv.withObject("/spec").setAll(json(fields)));
    assertThatThrownBy(this::apply).hasMessageContaining(words);
    assertThat(cluster.writes).noneMatch(write -> write.startsWith("evict"));
    assertEndedOn("slow");
  }

  @Test
  void aVolumeThatWasThereBeforeIsNeitherFilledNorDeleted() {
    cluster.controllers.quirks.put(
        "fast",
        pv -> {
          pv.withObject("/metadata").put("name", "theirs").remove("annotations");
          MoveMarks.annotations(pv).put("pv.kubernetes.io/bound-by-controller", "yes");
        });
    assertFails(ErrorKind.UNSUPPORTED, "theirs, which was there before");
    assertThat(cluster.node.passes).isEmpty();
    assertNothingLeftBut("slow", "fast");
    assertThat(
            new VolumeObject(cluster.get(ApiResource.VOLUME, "theirs").orElseThrow())
                .reclaimPolicy())
        .isEqualTo("Retain");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "{'containerStatuses': [{'state': {'waiting': {'reason': 'ImagePullBackOff', 'message': 'denied'}}}]} | davit:test cannot be pulled (denied)",
        "{'containerStatuses': [{'state': {'terminated': {'reason': 'StartError', 'message': 'no file'}}}]} | needs bash: no file",
        "{'conditions': [{'type': 'PodScheduled', 'message': 'no node fits'}]} | to start (no node fits)",
        "{'phase': 'Failed', 'message': 'low on memory'} | 3 times; at last, low on memory",
        "{'phase': 'Pending'} | to start (MountVolume failed)"
      })
  void aPodThatCannotStartIsReportedByItsCause(String status, String words) {
    cluster.node.copyPodStatus = Optional.of(json(status));
    cluster.onSleep =
        () ->
            cluster
                .all(ApiResource.POD)
                .forEach(
                    pod -> {
                      cluster.controllers.warn(pod, "DNSConfigForming", "too many name servers");
                      cluster.controllers.warn(pod, "FailedMount", "MountVolume failed");
                    });
    assertThatThrownBy(this::apply).hasMessageContaining(words);
    assertEndedOn("slow");
  }

  @Test
  void aPassWhosePodIsDeletedIsRepeated() {
    cluster.onSleep =
        () -> {
          if (cluster.node.passes.equals(List.of("live", "last"))) {
            cluster.all(ApiResource.POD).stream()
                .filter(pod -> !Meta.name(pod).equals("db-0"))
                .forEach(pod -> cluster.remove(ApiResource.POD, pod));
          }
        };
    apply();
    assertThat(cluster.node.passes).containsExactly("live", "last", "last");
    assertNoWriteIsLost();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRerunAdoptsAJobUnlessItAsksForAnother(boolean verify) {
    whenWaitingIn(
        MovePhase.LAST_PASS,
        () -> {
          throw new MemoryCluster.Kill();
        });
    assertThatThrownBy(this::apply).isInstanceOf(MemoryCluster.Kill.class);
    mover().apply(CLAIM, to("fast").verify(verify).build(), listener);
    assertThat(cluster.node.passes).hasSize(verify ? 3 : 2);
  }

  @Test
  void aClaimThatOutgrowsTheNewVolumeStays() {
    whenWaitingIn(MovePhase.STOPPING, () -> grow("2Gi"));
    assertFails(ErrorKind.NO_ROOM, "has grown to 2Gi");
    assertEndedOn("slow");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-new", "-old"})
  void aTemporaryClaimThatIsDeletedEndsTheMove(String suffix) {
    whenWaitingIn(MovePhase.LAST_PASS, () -> cluster.remove(ApiResource.CLAIM, temporary(suffix)));
    assertFails(ErrorKind.NOT_FOUND, "someone has deleted the move's claim");
    assertEndedOn("slow");
  }

  @Test
  void aGateThatIsOpenedByHandEndsTheMove() {
    whenWaitingIn(
        MovePhase.LAST_PASS,
        () -> editVolume(pv -> PersistentVolumes.setClaim(pv, CLAIM, claimUid)));
    assertFails(ErrorKind.BUSY, "back to the claim");
    assertEndedOn("slow");
  }

  @Test
  void anApiServerThatIsAwayForAWhileCostsNoCopy() {
    whenWaitingIn(MovePhase.LAST_PASS, () -> cluster.outages = 10);
    apply();
    assertThat(cluster.outages).isZero();
    assertThat(cluster.node.passes).containsExactly("live", "last");
  }

  @Test
  void aRightThatIsLostOpensTheGateAgain() {
    whenWaitingIn(MovePhase.STOPPING, () -> cluster.forbidden = "create Job"::equals);
    assertFails(ErrorKind.DENIED, "cannot create Job", "can be used");
    assertRunsOn("slow");
  }

  @Test
  void podsThatDoNotComeBackAreNamedAndTheMoveStaysDone() {
    whenWaitingIn(MovePhase.LAST_PASS, () -> cluster.node.applicationStarts = false);
    assertFails(ErrorKind.UNAVAILABLE, "has moved, but", "pod db-0 is not");
    assertThat(apply().phase()).isEqualTo(MovePhase.MOVED);
  }

  @Test
  void aRollbackThatCannotStopThePodsLeavesThemOnTheNewVolume() {
    apply();
    RollbackOptions patient = FORCED.withEvict(false).withTimeout(Duration.ofMinutes(1));
    assertThatThrownBy(() -> mover().rollBack(CLAIM, patient, listener))
        .hasMessageContainingAll("is not rolled back", "pod db-0 to end");
    assertThat(phase()).contains(MovePhase.MOVED);
    assertRunsOn("fast");
    rollBack();
    assertRunsOn("slow");
    assertNothingLeftBut("slow");
  }

  @Test
  void aClaimThatHasOutgrownItsOldVolumeCannotGoBack() {
    apply();
    grow("2Gi");
    assertThatThrownBy(this::rollBack)
        .isInstanceOf(InputException.class)
        .hasMessageContaining("it has grown to 2Gi, and its old volume has 1Gi");
  }

  @Test
  void anOldVolumeThatWasPutToUseIsLeftAlone() {
    String kept = apply().oldVolume();
    cluster.edit(
        ApiResource.VOLUME,
        kept,
        pv -> PersistentVolumes.setClaim(pv, ObjectRef.of("a", "b"), "c"));
    assertThatThrownBy(this::rollBack).hasMessageContaining("given to another claim");
    finish();
    assertNothingLeftBut("slow", "fast");
  }

  /** Removes the claim's volume as someone who strips its finalizers would. */
  private void loseVolume() {
    cluster.node.replicated = false;
    cluster.get(ApiResource.POD, "shop/db-0").ifPresent(p -> cluster.remove(ApiResource.POD, p));
    ObjectNode volume = cluster.get(ApiResource.VOLUME, volume().name()).orElseThrow();
    cluster.controllers.disks.remove(volume().handle());
    volume.withObject("/metadata").remove("finalizers");
    cluster.remove(ApiResource.VOLUME, volume);
  }

  @Test
  void aClaimThatHasLostItsNewVolumeCanGoBack() {
    apply();
    loseVolume();
    cluster.settle();
    assertThatThrownBy(this::finish).hasMessageContaining("has lost its new volume");
    cluster.node.replicated = true;
    rollBack();
    assertRunsOn("slow");
    assertNothingLeftBut("slow");
  }

  @Test
  void ifTheOldVolumeIsLostTheCopyIsKept() {
    whenWaitingIn(MovePhase.LAST_PASS, this::loseVolume);
    assertFails(ErrorKind.NOT_FOUND, "someone has deleted volume", "has been given up");
    assertNothingLeftBut("fast");
  }

  @Test
  void aRollbackThatAFinishHasOvertakenSaysSo() {
    apply();
    cluster.beforeWrite(1, this::finish);
    assertThatThrownBy(this::rollBack).hasMessageContaining("is not on its old volume");
    assertEndedOn("fast");
  }

  @Test
  void finishingIsRefusedBeforeTheSwapAndWaitsForTheDelete() {
    cluster.killAfter(3, this::apply);
    assertThatThrownBy(this::finish).isInstanceOf(InputException.class);
    apply();
    cluster.controllers.backEndError = Optional.of("it has snapshots");
    assertThatThrownBy(this::finish).hasMessageContainingAll("it has snapshots", "--finish");
    cluster.controllers.backEndError = Optional.empty();
    finish();
    assertEndedOn("fast");
  }
}
