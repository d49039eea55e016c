package io.davit.core.internal.clustermoves;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.StorageException;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.claims.InputException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.RollbackOptions;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterRestoreTest extends MovingClaim {
  private static final List<String> MONDAY = List.of("monday's data");
  private static final List<String> TUESDAY = List.of("tuesday's data");
  private static final List<String> TODAY = List.of("today's data");

  /** Stops the application, on a claim that has two snapshots. */
  private void beginUnused(boolean delayed) {
    begin(Setting.PLAIN);
    cluster.node.replicated = false;
    cluster.remove(ApiResource.POD, cluster.get(ApiResource.POD, "shop/db-0").orElseThrow());
    cluster.settle();
    if (delayed) {
      cluster.edit(
          ApiResource.CLASS, "slow", slow -> slow.put("volumeBindingMode", "WaitForFirstConsumer"));
      cluster.eager = false;
    }
    data().clear();
    data().addAll(TODAY);
    cluster.controllers.snapshots.put("monday", MONDAY);
    cluster.controllers.snapshots.put("tuesday", TUESDAY);
    for (String name : cluster.controllers.snapshots.keySet()) {
      cluster.add(ApiResource.SNAPSHOT, ApiResource.SNAPSHOT.object("shop", name));
    }
  }

  private List<String> data() {
    return cluster.controllers.disks.get(volume().handle());
  }

  private void restore() {
    restore("monday");
  }

  private void restore(String name) {
    ClaimsListener notices =
        new ClaimsListener() {
          @Override
          public void notice(String line) {
            lines.add(line);
          }
        };
    new ClusterRestore(cluster, settings, Duration.ofMinutes(1), notices)
        .run(
            CLAIM,
            name,
            () ->
                new ClusterRestore.Subject(
                    claim(),
                    volume(),
                    new SnapshotObject(
                        cluster.get(ApiResource.SNAPSHOT, "shop/" + name).orElseThrow())));
  }

  private void assertEndedWith(List<String> expected) {
    assertNothingLeftBut("slow");
    assertThat(claim().uid()).isEqualTo(claimUid);
    assertThat(claim().phase()).isEqualTo("Bound");
    assertThat(volume().reclaimPolicy()).isEqualTo("Delete");
    assertThat(data()).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aRerunEndsARestoreThatWasKilledAtAnyWrite(boolean delayed) {
    forEachWrite(
        () -> beginUnused(delayed),
        this::restore,
        count -> {
          assertThat(cluster.killAfter(count, this::restore)).isTrue();
          cluster.settle();
          restore();
          assertEndedWith(MONDAY);
          assertThat(cluster.node.passes).isSubsetOf(delayed ? Set.of("mount") : Set.of());
        });
  }

  @Test
  void anotherSnapshotCanFollowAKillAtAnyWrite() {
    forEachWrite(
        () -> beginUnused(false),
        this::restore,
        count -> {
          cluster.killAfter(count, this::restore);
          restore("tuesday");
          assertEndedWith(TUESDAY);
        });
  }

  @Test
  void aRollbackKeepsTodaysDataUntilTheClaimHasHadTheSnapshots() {
    Set<List<String>> ends = new HashSet<>();
    forEachWrite(
        () -> beginUnused(false),
        this::restore,
        count -> {
          cluster.killAfter(count, this::restore);
          List<String> expected = phase().isEmpty() ? MONDAY : TODAY;
          try {
            mover().rollBack(CLAIM, RollbackOptions.defaults(), listener);
          } catch (InputException tooLate) {
            restore();
            expected = MONDAY;
          }
          assertEndedWith(expected);
          ends.add(expected);
        });
    assertThat(ends).containsExactlyInAnyOrder(MONDAY, TODAY);
  }

  @Test
  void aPodThatStartsAtAnyWriteKeepsAllThatItWrites() {
    Set<Boolean> restored = new HashSet<>();
    forEachWrite(
        () -> beginUnused(false),
        this::restore,
        count -> {
          cluster.node.acknowledged.clear();
          cluster.beforeWrite(count, () -> cluster.node.replicated = true);
          try {
            restore();
          } catch (StorageException e) {
            assertThat(e).hasMessageContainingAll("a pod has begun to use it", "rolled back");
          }
          assertRunsOn("slow");
          assertNothingLeftBut("slow");
          assertThat(data()).containsAll(cluster.node.acknowledged);
          restored.add(data().containsAll(MONDAY));
        });
    assertThat(restored).containsExactlyInAnyOrder(true, false);
  }

  @Test
  void aClaimInUseIsRefusedWithNoWrite() {
    beginUnused(false);
    cluster.node.replicated = true;
    cluster.settle();

    assertThatThrownBy(this::restore)
        .isInstanceOf(InputException.class)
        .hasMessage("claim shop/data cannot be restored: it is used by pod db-0: stop it first");
    assertThat(cluster.writes).isEmpty();
  }

  @Test
  void aBackEndThatFailsLeavesTheClaimAsItWas() {
    beginUnused(false);
    cluster.controllers.backEndError = Optional.of("the pool is full");

    assertThatThrownBy(this::restore)
        .hasMessageContainingAll("cannot restore claim shop/data", "the pool is full");
    assertThat(lines).anyMatch(line -> line.contains("the pool is full"));
    assertEndedWith(TODAY);
  }

  @Test
  void aVolumeOfAnotherDriverIsNeverSwappedIn() {
    beginUnused(false);
    cluster.controllers.quirks.put(
        "slow", volume -> volume.withObject("/spec/csi").put("driver", "other.example.com"));

    assertThatThrownBy(this::restore).hasMessageContaining("is not of the snapshot's driver");
    assertEndedWith(TODAY);
  }

  @Test
  void itDoesNotWaitForAnOldVolumeThatItsBackEndKeeps() {
    beginUnused(false);
    whenWaitingIn(
        MovePhase.STOPPING, () -> cluster.controllers.backEndError = Optional.of("has snapshots"));
    cluster.eager = false;

    restore();

    assertThat(phase()).isEmpty();
    assertThat(disks()).hasSize(2);
    cluster.controllers.backEndError = Optional.empty();
    assertEndedWith(MONDAY);
  }

  @Test
  void retainKeepsTheOldVolumeAndPassesToTheNewOne() {
    beginUnused(false);
    editVolume(volume -> volume.withObject("/spec").put("persistentVolumeReclaimPolicy", "Retain"));

    restore();

    assertNothingLeftBut("slow", "slow");
    assertThat(cluster.controllers.disks.values()).containsExactlyInAnyOrder(MONDAY, TODAY);
    assertThat(data()).isEqualTo(MONDAY);
    assertThat(volume().reclaimPolicy()).isEqualTo(VolumeObject.RETAIN);
    assertThat(lines).anyMatch(line -> line.contains("is kept, Released"));
  }

  @Test
  void aMoveAndARestoreNeverTakeOverFromEachOther() {
    beginUnused(false);
    cluster.killAfter(3, this::restore);
    assertThatThrownBy(() -> mover().apply(CLAIM, to("slow").build(), listener))
        .hasMessageContaining("go on with davit restore shop/data monday --cluster");

    beginUnused(false);
    apply();
    assertThatThrownBy(this::restore)
        .isInstanceOf(InputException.class)
        .hasMessageContaining("end the move with");
  }
}
