package io.davit.lab.migrate134;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.lab.migration.Stranded;
import io.davit.lab.migration.Stranded.Pair;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

@EnabledIfEnvironmentVariable(named = "LAB_FULL", matches = "1")
class ManyVolumesTest {
  @Test
  void threeHundredMigrateInOneRun() {
    try (HeketiStandIn heketi = HeketiStandIn.builder().start()) {
      Stranded.addClass("many", heketi);
      List<Pair> pairs = Stranded.carryOver("many", heketi, "data", 300);
      Stranded.startController();
      stopBySignalAndUndo();

      Shell.Result result = Stranded.run("migrate", "--apply", "--class", "many");

      assertThat(result.ok()).contains("Volumes: 300 migrated");
      assertThat(result.err()).contains("[1/300] ", "[300/300] ");
      for (Pair pair : pairs) {
        VolumeObject volume = pair.volume();
        assertThat(volume.spec().at("/csi/volumeAttributes/heketiVolumeId").asText())
            .isEqualTo(pair.backing().id());
        assertThat(volume.reclaimPolicy()).isEqualTo("Delete");
        assertThat(volume.claimUid()).isEqualTo(pair.claim().uid());
        assertThat(pair.claim().phase()).isEqualTo("Bound");
      }
      assertThat(heketi.count("(DELETE|POST) .*")).isZero();
      Stranded.API.delete(ApiResource.CLASS, "", "many");
      // Every later plan would read them.
      Cluster.CLIENT
          .configMaps()
          .inNamespace(Stranded.OWN)
          .withLabel("davit.io/migration")
          .delete();
    }
  }

  private static void stopBySignalAndUndo() {
    String kubeconfig = Cluster.ADMIN_KUBECONFIG.toString();
    try (Shell.Running run =
        Stranded.DAVIT.start("migrate", "--apply", "--class=many", "--kubeconfig", kubeconfig)) {
      Stranded.soon("the run to begin").until(() -> run.output().contains("[1/300] "));
      run.process().destroy();
      assertThat(run.finish().failed(143)).contains("stopped; run it again");
    }
    assertThat(Stranded.call("migrate", "--class=many").ok())
        .containsPattern("Volumes: \\d+ ready, \\d+ already-migrated\n");
    Stranded.call("migrate", "--rollback", "--force", "--class=many").ok();
  }
}
