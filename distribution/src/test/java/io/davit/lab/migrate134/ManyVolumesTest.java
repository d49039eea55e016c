package io.davit.lab.migrate134;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.claims.VolumeObject;
import io.davit.core.internal.kubernetes.Kind;
import io.davit.lab.migration.Stranded;
import io.davit.lab.migration.Stranded.Pair;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import java.util.List;
import org.junit.jupiter.api.Test;

class ManyVolumesTest {
  @Test
  void threeHundredMigrateInOneRun() {
    try (HeketiStandIn heketi = HeketiStandIn.builder().start()) {
      Stranded.addClass("many", heketi);
      List<Pair> pairs = Stranded.carryOver("many", heketi, "data", 300);
      Stranded.startController();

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
      Stranded.API.delete(Kind.CLASS, "", "many");
    }
  }
}
