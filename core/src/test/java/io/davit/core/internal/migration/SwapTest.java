package io.davit.core.internal.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Sizes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.core.kubernetes.MigrationPlan;
import io.davit.core.kubernetes.MigrationReport;
import io.davit.core.kubernetes.VolumePlan;
import io.davit.core.kubernetes.VolumePlan.Status;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Stops or disturbs a run after each of its writes in turn. */
class SwapTest extends StrandedCluster {
  /** How a volume stands before the migration. */
  enum Start {
    BOUND,
    AVAILABLE,
    RESERVED,
    RELEASED,
    FAILED,
    TERMINATING
  }

  private void begin(Start start) {
    cluster = new FakeCluster();
    cluster.minorVersion = start == Start.FAILED ? 34 : 25;
    options = forced();
    addClassAndDriver();
    ObjectNode volume = provisioned("data");
    switch (start) {
      case BOUND, TERMINATING -> addBound("data");
      case AVAILABLE -> cluster.add(ApiResource.VOLUME, without(volume, "/spec", "claimRef"));
      case RESERVED -> cluster.add(ApiResource.VOLUME, without(volume, "/spec/claimRef", "uid"));
      case RELEASED -> {
        // Under Delete it would be reclaimed at once, or turn Failed.
        volume.withObject("/spec").put("persistentVolumeReclaimPolicy", "Retain");
        cluster.add(ApiResource.VOLUME, volume);
        assertThat(volume("data").phase()).isEqualTo("Released");
      }
      case FAILED -> cluster.add(ApiResource.VOLUME, volume);
    }
    if (start == Start.TERMINATING) {
      cluster.delete(ApiResource.VOLUME, cluster.get(ApiResource.VOLUME, VOLUME));
    }
  }

  private static ObjectNode without(ObjectNode object, String part, String field) {
    object.withObject(part).remove(field);
    return object;
  }

  /** Calls a case with 1, 2 and on, up to the number of writes that an undisturbed run makes. */
  private void forEachWrite(Runnable setUp, Runnable run, IntConsumer testCase) {
    setUp.run();
    int before = cluster.writes.size();
    run.run();
    int writes = cluster.writes.size() - before;
    assertThat(writes).isGreaterThanOrEqualTo(7);
    for (int count = 1; count <= writes; count++) {
      setUp.run();
      try {
        testCase.accept(count);
      } catch (AssertionError e) {
        throw new AssertionError("after write " + count + " of " + cluster.writes + e, e);
      }
    }
  }

  private void crashAfter(int writes, Runnable run) {
    cluster.afterWrites(
        writes,
        () -> {
          throw new FakeCluster.Crash();
        });
    assertThatThrownBy(run::run).isInstanceOf(FakeCluster.Crash.class);
  }

  private void assertIntact(Start start, Form form) {
    VolumeObject volume = volume("data");
    assertThat(cluster.harm).isEmpty();
    assertThat(Form.of(volume.json())).isEqualTo(form);
    boolean released = start == Start.RELEASED || start == Start.FAILED;
    assertThat(volume.reclaimPolicy()).isEqualTo(released ? "Retain" : "Delete");
    assertThat(volume.annotations())
        .doesNotContainKeys(SwapMarks.SUSPENDED_POLICY, SwapMarks.REPLACES);
    assertThat(volume.annotation(SwapMarks.FORMER_POLICY))
        .isEqualTo(start == Start.FAILED ? Optional.of("Delete") : Optional.empty());
    assertThat(volume.provisionedBy()).contains(form == Form.MIGRATED ? DRIVER : IN_TREE);
    assertThat(WellKnownNames.isOwned(volume.json(), installationId()))
        .isEqualTo(form == Form.MIGRATED);
    assertThat(volume.labels()).containsEntry("tier", "gold");
    assertThat(Meta.finalizers(volume.json())).contains("backup.example/hold");
    assertThat(cluster.keys(ApiResource.CONFIG_MAP)).hasSize(form == Form.MIGRATED ? 1 : 0);
    if (released) {
      // Without the old claim's UID, a new claim of that name would be given the data.
      assertThat(volume.claimUid()).isEqualTo("claim-data");
      assertThat(volume.phase()).isIn("Released", "Failed");
    }
    if (start == Start.BOUND || start == Start.TERMINATING) {
      assertThat(volume.claimUid()).isEqualTo("claim-data");
      assertThat(claimPhase()).isEqualTo("Bound");
    }
  }

  @ParameterizedTest
  @EnumSource
  void anInterruptedMigrationResumes(Start start) {
    forEachWrite(
        () -> begin(start),
        this::apply,
        count -> {
          crashAfter(count, this::apply);
          assertThat(apply().isComplete()).isTrue();
          assertIntact(start, Form.MIGRATED);
          assertThat(volume("data").isBeingDeleted()).isFalse();
        });
  }

  @ParameterizedTest
  @EnumSource
  void anInterruptedMigrationRollsBack(Start start) {
    forEachWrite(
        () -> begin(start),
        this::apply,
        count -> {
          ObjectNode untouched = cluster.get(ApiResource.VOLUME, VOLUME);
          crashAfter(count, this::apply);
          assertThat(rollBack().isComplete()).isTrue();
          if (!cluster.get(ApiResource.VOLUME, VOLUME).equals(untouched)) {
            assertIntact(start, Form.IN_TREE);
          }
          assertThat(volume("data").spec().path("glusterfs"))
              .isEqualTo(untouched.at("/spec/glusterfs"));
          assertThat(cluster.keys(ApiResource.CONFIG_MAP)).isEmpty();
        });
  }

  @ParameterizedTest
  @EnumSource
  void anInterruptedRollbackGoesOnOrBack(Start start) {
    for (Form goal : Form.values()) {
      forEachWrite(
          () -> {
            begin(start);
            apply();
          },
          this::rollBack,
          count -> {
            crashAfter(count, this::rollBack);
            assertThat((goal == Form.MIGRATED ? apply() : rollBack()).isComplete()).isTrue();
            assertIntact(start, goal);
          });
    }
  }

  @Test
  void aClaimDeletedWhileTheVolumeIsSuspendedLeavesItsData() {
    forEachWrite(
        () -> begin(Start.BOUND),
        this::apply,
        count -> {
          crashAfter(count, this::apply);
          boolean suspended =
              !cluster.keys(ApiResource.VOLUME).contains(VOLUME)
                  || volume("data").reclaimPolicy().equals("Retain");
          cluster.remove(ApiResource.CLAIM, CLAIM);
          assertThat(apply().isComplete()).isTrue();
          if (suspended) {
            assertIntact(Start.FAILED, Form.MIGRATED);
          } else {
            // It was reclaimed as its owner asked, and must not come back.
            assertThat(cluster.harm).hasSize(1);
            assertThat(cluster.keys(ApiResource.VOLUME)).isEmpty();
          }
        });
  }

  @Test
  void aChangeThatLandsBetweenTwoStepsIsKept() {
    forEachWrite(
        () -> begin(Start.BOUND),
        this::apply,
        count -> {
          AtomicReference<String> size = new AtomicReference<>("2Gi");
          cluster.afterWrites(
              count,
              () -> {
                if (cluster.keys(ApiResource.VOLUME).contains(VOLUME)) {
                  size.set("5Gi");
                  cluster.edit(
                      ApiResource.VOLUME,
                      VOLUME,
                      pv -> pv.withObject("/spec/capacity").put("storage", "5Gi"));
                }
              });
          assertThat(apply().isComplete()).isTrue();
          assertIntact(Start.BOUND, Form.MIGRATED);
          assertThat(volume("data").capacityBytes()).isEqualTo(Sizes.parse(size.get()));
        });
  }

  @Test
  void aSecondRunInEitherDirectionAtAnyMomentLosesNothing() {
    for (Runnable rival : List.<Runnable>of(this::apply, this::rollBack)) {
      forEachWrite(
          () -> begin(Start.BOUND),
          this::apply,
          count -> {
            cluster.afterWrites(count, rival);
            apply();
            assertThat(claimPhase()).isEqualTo("Bound");
            assertThat(apply().isComplete()).isTrue();
            assertIntact(Start.BOUND, Form.MIGRATED);
          });
    }
  }

  private void crashInTheGap(Start start) {
    int writes = 0;
    do {
      begin(start);
      crashAfter(++writes, this::apply);
    } while (cluster.keys(ApiResource.VOLUME).contains(VOLUME));
  }

  @Test
  void anObjectThatSomeoneElseMadeInTheGapIsLeftAlone() {
    crashInTheGap(Start.BOUND);
    assertThat(claimPhase()).isEqualTo("Lost");
    assertThat(only(plan()).status()).isEqualTo(Status.INTERRUPTED);
    cluster.add(ApiResource.VOLUME, provisioned("data"));
    List<String> before = List.copyOf(cluster.writes);

    for (MigrationReport report : List.of(apply(), rollBack())) {
      assertThat(only(report).status()).isEqualTo(Status.SKIPPED);
      assertThat(only(report).reasons().get(0))
          .contains("someone else has recreated it", "davit-system/davit-migration-" + VOLUME);
    }
    assertThat(cluster.writes).isEqualTo(before);

    cluster.remove(ApiResource.CONFIG_MAP, "davit-system/davit-migration-" + VOLUME);
    assertThat(only(apply()).status()).isEqualTo(Status.MIGRATED);
  }

  @Test
  void aClaimThatBoundToAReservedVolumeInItsLastMomentGetsItBack() {
    crashInTheGap(Start.RESERVED);
    cluster.add(ApiResource.CLAIM, claim("data"));

    apply();

    assertIntact(Start.BOUND, Form.MIGRATED);
  }

  @Test
  void aVolumeIsNotDeletedWhileItsClaimCouldTakeAnother() {
    begin(Start.RESERVED);
    patience = Duration.ofMillis(20);
    cluster.afterWrites(
        3, () -> cluster.add(ApiResource.CLAIM, without(claim("data"), "/spec", "volumeName")));

    VolumePlan result = only(apply());

    assertThat(result.status()).isEqualTo(Status.FAILED);
    assertThat(result.reasons().get(0)).contains("its claim is still being bound");
    assertThat(cluster.writes).noneMatch(write -> write.startsWith("delete"));
  }

  @Test
  void theFirstFailureStopsTheRunWithTheDataRetained() {
    addBound("data");
    addBound("logs");
    cluster.managerRuns = false;
    patience = Duration.ofMillis(20);

    MigrationReport report = apply();

    assertThat(report.volumes())
        .extracting(VolumePlan::status)
        .containsExactly(Status.FAILED, Status.READY);
    assertThat(report.volumes().get(0).reasons().get(0))
        .contains("is the controller manager running?");
    assertThat(volume("data").reclaimPolicy()).isEqualTo("Retain");
    assertThat(cluster.writes).noneMatch(write -> write.contains(volumeName("logs")));

    cluster.managerRuns = true;
    cluster.edit(ApiResource.CLAIM, CLAIM, unchanged -> {});
    assertThat(apply().volumes(Status.MIGRATED)).hasSize(2);
    assertThat(volume("data").reclaimPolicy()).isEqualTo("Delete");
  }

  @Test
  void aStopLetsTheCurrentVolumeFinish() {
    addBound("data");
    addBound("logs");
    MigrationPlan plan = migration().plan();
    cluster.afterWrites(5, plan::stop);

    MigrationReport report = plan.apply();

    assertThat(report.volumes())
        .extracting(VolumePlan::status)
        .containsExactly(Status.MIGRATED, Status.READY);
    assertIntact(Start.BOUND, Form.MIGRATED);
  }

  @Test
  void theOriginalIsSavedBeforeTheVolumeIsTouched() {
    addBound("data");
    ObjectNode original = cluster.get(ApiResource.VOLUME, VOLUME);

    apply();

    assertThat(cluster.writes)
        .startsWith("create Namespace davit-system", "create ConfigMap davit-migration-" + VOLUME);
    JsonNode entry = cluster.get(ApiResource.CONFIG_MAP, "davit-system/davit-migration-" + VOLUME);
    assertThat(Json.parse(entry.at("/data/original.json").asText())).isEqualTo(original);
  }
}
