package io.davit.core.kubernetes;

import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.davit.api.ErrorKind;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.migration.StrandedCluster.SharePlugin;
import io.davit.core.kubernetes.VolumePlan.Status;
import io.fabric8.kubernetes.api.model.PersistentVolume;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The API server in memory binds nothing, so these volumes have no claim. */
class MigrationTest extends ClusterFixture {
  private static final String FIRST = "pvc-00000001-0000-4000-8000-000000000000";
  private static final String SECOND = "pvc-00000002-0000-4000-8000-000000000000";

  @BeforeEach
  void addInTreeObjects() {
    server.minorVersion = 25;
    create(ApiResource.CSI_DRIVER, "{'metadata': {'name': 'share.davit.io'}}");
    create(
        ApiResource.CLASS,
        """
        {'metadata': {'name': 'fast'}, 'provisioner': 'kubernetes.io/glusterfs',
         'parameters': {'resturl': 'http://heketi.test'}}
        """);
    for (String name : List.of(FIRST, SECOND)) {
      create(
          ApiResource.VOLUME,
          """
          {'metadata': {'name': '%1$s',
             'annotations': {'pv.kubernetes.io/provisioned-by': 'kubernetes.io/glusterfs'}},
           'spec': {'capacity': {'storage': '2Gi'}, 'accessModes': ['ReadWriteMany'],
             'glusterfs': {'endpoints': 'servers', 'path': 'vol_%1$s'},
             'persistentVolumeReclaimPolicy': 'Delete', 'storageClassName': 'fast'}}
          """
              .formatted(name));
    }
  }

  @Test
  void aPlanSaysWhatIsLeftAndChangesNothing() {
    try (Migration migration = settings().volumes(List.of(FIRST)).open()) {
      MigrationReport report = migration.plan().report();

      assertThat(report.volumes()).map(VolumePlan::name).containsExactly(FIRST);
      VolumePlan volume = report.volumes().get(0);
      assertThat(volume.status()).isEqualTo(Status.READY);
      assertThat(volume.claim()).isEmpty();
      assertThat(volume.className()).contains("fast");
      PersistentVolume replacement =
          admin
              .getKubernetesSerialization()
              .unmarshal(volume.replacement().orElseThrow(), PersistentVolume.class);
      assertThat(replacement.getSpec().getCsi().getDriver()).isEqualTo("share.davit.io");
      CutOver cutOver = report.cutOver().orElseThrow();
      assertThat(cutOver.removedIn()).isEqualTo("1.26");
      assertThat(cutOver.blockers()).containsExactly("in-tree volumes: 2", "classes to replace: 1");
    }
    assertThat(server.requests("(?!GET).*")).isEmpty();
  }

  @Test
  void volumesBecomeTheClustersOwnAndCanBeRestored() {
    List<String> heard = new ArrayList<>();
    try (Migration migration =
            cluster
                .withDavitNamespace("storage")
                .migration(runtime().plugin(SharePlugin.class))
                .keepClasses(true)
                .open();
        Davit controller = cluster.configure(runtime()).build()) {
      MigrationReport report =
          migration
              .plan()
              .apply((one, count, total) -> heard.add(count + "/" + total + " " + one.status()));

      assertThat(heard).containsExactly("1/2 migrated", "2/2 migrated");
      assertThat(report.isComplete()).isTrue();
      assertThat(report.cutOver().orElseThrow().isSafe()).isTrue();
      assertThat(cluster.findVolume(FIRST).map(Volume::driver)).contains("share.davit.io");
      assertThat(stored(FIRST).getMetadata().getAnnotations())
          .containsEntry(WellKnownNames.OWNER, controller.installationId());
      assertThat(admin.configMaps().inNamespace("storage").list().getItems()).hasSize(2);

      assertThat(migration.planRollback().apply().volumes(Status.RESTORED)).hasSize(2);
      assertThat(stored(FIRST).getSpec().getGlusterfs().getPath()).isEqualTo("vol_" + FIRST);
    }
  }

  @Test
  void aNewPlanFinishesARunThatFailedHalfWay() {
    try (Migration migration = settings().open()) {
      server.loseAnswer("DELETE persistentvolumes/.*");
      assertThat(migration.plan().apply().volumes())
          .map(VolumePlan::status)
          .containsExactly(Status.FAILED, Status.READY);

      MigrationPlan again = migration.plan();
      assertThat(again.report().volumes(Status.INTERRUPTED)).hasSize(1);
      assertThat(again.apply().volumes(Status.MIGRATED)).hasSize(2);
      assertThat(stored(FIRST).getSpec().getPersistentVolumeReclaimPolicy()).isEqualTo("Delete");
    }
  }

  @Test
  void aStoppedPlanEndsAfterItsVolumeAndCannotBeAppliedAgain() {
    try (Migration migration = settings().open()) {
      MigrationPlan plan = migration.plan();

      MigrationReport report = plan.apply((volume, count, total) -> plan.stop());

      assertThat(report.volumes())
          .map(VolumePlan::status)
          .containsExactly(Status.MIGRATED, Status.READY);
      assertThat(report.isComplete()).isFalse();
      assertThatIllegalStateException().isThrownBy(plan::apply).withMessageContaining("a new one");
    }
  }

  @Test
  void aPlanThatIsStoppedBeforeItsFirstVolumeTouchesNone() {
    try (Migration migration = settings().open()) {
      MigrationPlan plan = migration.plan();
      plan.stop();

      assertThat(plan.apply().volumes(Status.READY)).hasSize(2);
      assertThat(stored(FIRST).getSpec().getGlusterfs()).isNotNull();
    }
  }

  @Test
  void mistakesAreNamed() {
    assertFails(ErrorKind.INVALID, () -> cluster.withDavitNamespace("Not One"));
    try (Migration migration = settings().volumes(List.of("absent")).open()) {
      assertFails(ErrorKind.INVALID, migration::plan).hasMessageContaining("absent");
    }
    try (Migration migration = cluster.migration(runtime()).open()) {
      assertFails(ErrorKind.UNAVAILABLE, migration::plan)
          .hasMessageContaining("kubernetes.io/glusterfs");
    }
  }

  @Test
  void aRollbackThatNothingCouldMountMustBeForced() {
    server.minorVersion = 26;
    try (Migration careful = settings().open();
        Migration forced = settings().force(true).open()) {
      careful.plan().apply();

      assertFails(ErrorKind.INVALID, careful::planRollback).hasMessageContaining("1.26");
      assertThat(forced.planRollback().report().volumes(Status.READY)).hasSize(2);
    }
  }

  private Migration.Builder settings() {
    return cluster.migration(runtime().plugin(SharePlugin.class));
  }

  private PersistentVolume stored(String name) {
    return admin.persistentVolumes().withName(name).get();
  }
}
