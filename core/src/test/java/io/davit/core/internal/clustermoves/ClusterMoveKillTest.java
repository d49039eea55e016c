package io.davit.core.internal.clustermoves;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.RollbackOptions;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Kills or disturbs a run at each of its writes in turn. */
class ClusterMoveKillTest extends MovingClaim {
  private void kill(int writes, Runnable run) {
    assertThat(cluster.killAfter(writes, run)).isTrue();
  }

  private void beginMoved(Setting setting) {
    begin(setting);
    apply();
  }

  /** A run that another has overtaken may fail, but must do no harm. */
  private static void tolerating(Runnable run) {
    try {
      run.run();
    } catch (StorageException e) {
      assertThat(e).hasMessageContaining("claim shop/data");
    }
  }

  /** Rolls back if that needs no force, and otherwise finishes. Returns the claim's class. */
  private String endWithoutLoss() {
    try {
      mover().rollBack(CLAIM, RollbackOptions.defaults(), listener);
      return "slow";
    } catch (StorageException e) {
      assertThat(e).hasMessageFindingMatch("--force|has just given it the new volume");
      assertThat(volume().className()).isEqualTo("fast");
      assertThat(volume().claimUid()).isEqualTo(claimUid);
      finish();
      return "fast";
    }
  }

  @ParameterizedTest
  @EnumSource
  void aRerunCompletesTheMove(Setting setting) {
    forEachWrite(
        () -> begin(setting),
        this::apply,
        count -> {
          kill(count, this::apply);
          cluster.settle();
          assertThat(apply().phase()).isEqualTo(MovePhase.MOVED);
          assertThat(disks()).containsExactly("fast", "slow");
          finish();
          assertEndedOn("fast");
        });
  }

  @ParameterizedTest
  @EnumSource
  void aRollbackNeedsNoForceUntilTheClaimHasHadTheNewVolume(Setting setting) {
    Set<String> ends = new HashSet<>();
    forEachWrite(
        () -> begin(setting),
        this::apply,
        count -> {
          kill(count, this::apply);
          String end = endWithoutLoss();
          ends.add(end);
          assertEndedOn(end);
        });
    assertThat(ends).containsExactlyInAnyOrder("slow", "fast");
  }

  @ParameterizedTest
  @EnumSource
  void aForcedRollbackReturnsFromAnyStep(Setting setting) {
    forEachWrite(
        () -> begin(setting),
        this::apply,
        count -> {
          kill(count, this::apply);
          boolean exposed = volumeOfClaimIs("fast");
          rollBack();
          assertRunsOn("slow");
          assertThat(volume().spec().path("csi")).isEqualTo(original.at("/spec/csi"));
          if (exposed && setting == Setting.RAW_TO_DELAYED_RETAIN) {
            assertNothingLeftBut("slow", "fast");
          } else {
            assertNothingLeftBut("slow");
          }
        });
  }

  private boolean volumeOfClaimIs(String className) {
    return cluster.all(ApiResource.VOLUME).stream()
        .map(VolumeObject::new)
        .anyMatch(one -> one.claimUid().equals(claimUid) && one.className().equals(className));
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "LAGGING"})
  void aRollbackCanBeRepeated(Setting setting) {
    forEachWrite(
        () -> beginMoved(setting),
        this::rollBack,
        count -> {
          kill(count, this::rollBack);
          rollBack();
          assertRunsOn("slow");
          assertNothingLeftBut("slow");
        });
  }

  @Test
  void aRollbackInTheMiddleOfTheSwapCanBeRepeated() {
    begin(Setting.LAGGING);
    apply();
    int deletion = cluster.writes.indexOf("delete PersistentVolume " + Meta.name(original)) + 1;
    Runnable setUp =
        () -> {
          begin(Setting.LAGGING);
          // The journal's record follows, and then the finalizers go.
          kill(deletion + 2, this::apply);
          assertThat(volumeIsGone()).isTrue();
        };
    forEachWrite(
        setUp,
        this::endWithoutLoss,
        count -> {
          kill(count, this::endWithoutLoss);
          assertThat(endWithoutLoss()).isEqualTo("slow");
          assertEndedOn("slow");
        });
  }

  private boolean volumeIsGone() {
    return cluster.get(ApiResource.VOLUME, Meta.name(original)).isEmpty();
  }

  @Test
  void finishingCanBeRepeated() {
    forEachWrite(
        () -> beginMoved(Setting.LAGGING),
        this::finish,
        count -> {
          kill(count, this::finish);
          if (phase().isPresent()) {
            assertThatThrownBy(this::rollBack).hasMessageContaining("is being finished");
          }
          finish();
          assertEndedOn("fast");
        });
  }

  @ParameterizedTest
  @EnumSource
  void anotherRunMayOvertakeThisOneBetweenALookAndItsWrite(Setting setting) {
    forEachWrite(
        () -> begin(setting),
        this::apply,
        count -> {
          cluster.beforeWrite(count, this::apply);
          assertThat(apply().phase()).isEqualTo(MovePhase.MOVED);
          finish();
          assertEndedOn("fast");
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "RAW_TO_DELAYED_RETAIN"})
  void anotherRunMayEndTheMoveBetweenALookAndItsWrite(Setting setting) {
    forEachWrite(
        () -> begin(setting),
        this::apply,
        count -> {
          cluster.beforeWrite(
              count,
              () -> {
                apply();
                finish();
              });
          tolerating(this::apply);
          assertEndedOn("fast");
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 6})
  void anotherRunMayGetALittleAhead(int writes) {
    forEachWrite(
        () -> begin(Setting.PLAIN),
        this::apply,
        count -> {
          cluster.beforeWrite(count, () -> cluster.killAfter(writes, this::apply));
          apply();
          finish();
          assertEndedOn("fast");
        });
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 4, 1000})
  void aRollbackMayComeBetweenALookAndItsWrite(int writes) {
    forEachWrite(
        () -> begin(Setting.PLAIN),
        this::apply,
        count -> {
          cluster.beforeWrite(count, () -> cluster.killAfter(writes, this::endWithoutLoss));
          tolerating(this::apply);
          if (phase().equals(Optional.of(MovePhase.FINISHING))) {
            finish();
          }
          endWithoutLoss();
          assertEndedOn(volume().className());
        });
  }

  @Test
  void aMoveMayComeBetweenTheLookOfARollbackAndItsWrite() {
    forEachWrite(
        () -> begin(Setting.PLAIN),
        this::apply,
        count -> {
          kill(count, this::apply);
          cluster.beforeWrite(1, this::apply);
          assertEndedOn(endWithoutLoss());
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "LAGGING"})
  void aPodThatStartsMeanwhileLosesNoWrite(Setting setting) {
    forEachWrite(
        () -> begin(setting),
        this::apply,
        count -> {
          cluster.afterWrite(
              count,
              () -> {
                // With a node of its own choice, it does not ask the scheduler.
                ObjectNode pod = MemoryNode.pod("latecomer", "data");
                pod.withObject("/spec").put("nodeName", MemoryNode.NAME);
                cluster.add(ApiResource.POD, pod);
                cluster.node.sync();
              });
          apply();
          assertRunsOn("fast");
          assertNoWriteIsLost();
        });
  }

  @ParameterizedTest
  @EnumSource(names = {"PLAIN", "LAGGING"})
  void anInterruptLeavesTheClaimUsable(Setting setting) {
    forEachWrite(
        () -> begin(setting),
        this::apply,
        count -> {
          cluster.afterWrite(count, Thread.currentThread()::interrupt);
          tolerating(this::apply);
          boolean flagged = Thread.interrupted();
          assertThat(flagged).isTrue();
          assertThat(phase().orElseThrow()).isIn(MovePhase.COPYING, MovePhase.MOVED);
          assertRunsOn(phase().get() == MovePhase.MOVED ? "fast" : "slow");
          apply();
          finish();
          assertEndedOn("fast");
        });
  }

  @ParameterizedTest
  @EnumSource
  void aRunningMoveCleansUpAfterADeletedClaim(Setting setting) {
    forEachWrite(
        () -> begin(setting),
        this::apply,
        count -> {
          AtomicBoolean exposed = new AtomicBoolean();
          cluster.afterWrite(
              count,
              () -> {
                exposed.set(volumeOfClaimIs("fast"));
                deleteClaim();
              });
          tolerating(this::apply);
          finish();
          assertGone(setting, exposed.get());
        });
  }

  @ParameterizedTest
  @EnumSource
  void theControllerCleansUpAfterADeletedClaim(Setting setting) {
    forEachWrite(
        () -> begin(setting),
        this::apply,
        count -> {
          kill(count, this::apply);
          boolean exposed = volumeOfClaimIs("fast");
          deleteClaimAndCleanUp();
          assertGone(setting, exposed);
        });
  }

  @Test
  void aClaimDeletedDuringARollbackLeavesNothing() {
    forEachWrite(
        () -> beginMoved(Setting.PLAIN),
        this::rollBack,
        count -> {
          kill(count, this::rollBack);
          deleteClaimAndCleanUp();
          assertNothingLeftBut();
        });
  }

  @Test
  void aDeletedClaimsRetainedVolumeStays() {
    Runnable setUp =
        () -> {
          begin(Setting.PLAIN);
          editVolume(pv -> pv.withObject("/spec").put("persistentVolumeReclaimPolicy", "Retain"));
        };
    forEachWrite(
        setUp,
        this::apply,
        count -> {
          kill(count, this::apply);
          String had = volumeOfClaimIs("fast") ? "fast" : "slow";
          deleteClaimAndCleanUp();
          assertNothingLeftBut(Stream.of(had, "slow").distinct().toArray(String[]::new));
          assertThat(cluster.controllers.disks.values()).contains(cluster.node.acknowledged);
        });
  }

  private void deleteClaimAndCleanUp() {
    deleteClaim();
    cluster.settle();
    // Their time to live ends.
    cluster.all(ApiResource.JOB).stream()
        .filter(job -> job.path("spec").has("ttlSecondsAfterFinished"))
        .forEach(job -> cluster.remove(ApiResource.JOB, job));
    cluster.forbidden = request -> request.matches(".* (Job|Pod)|delete PersistentVolumeClaim");
    for (int tries = 0; tries < 5 && phase().isPresent(); tries++) {
      cluster.settle();
      MoveEntry entry = ClusterJournal.read(cluster.all(ApiResource.CONFIG_MAP).get(0));
      DeletedClaims.cleanUp(cluster, OWN, entry, listener);
    }
  }

  private void assertGone(Setting setting, boolean exposed) {
    if (exposed && setting == Setting.RAW_TO_DELAYED_RETAIN) {
      assertNothingLeftBut("fast");
    } else {
      assertNothingLeftBut();
    }
  }
}
