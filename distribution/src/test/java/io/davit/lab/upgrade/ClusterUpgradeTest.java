package io.davit.lab.upgrade;

import static io.davit.lab.support.Cluster.API;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.StoredIntent;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiVolume;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A cluster whose controller is killed at work, and replaced by this build's. */
class ClusterUpgradeTest extends UpgradeFixture {
  private static final String SYSTEM = "davit-system";

  private static List<String> capacities() {
    return API.list(ApiResource.CLAIM, "default").stream()
        .map(claim -> claim.at("/status/capacity/storage").asText())
        .toList();
  }

  @Test
  void aFinishedAndAnUnfinishedVolumeAreGrownAndDeleted() {
    API.create(ApiResource.NAMESPACE, ApiResource.NAMESPACE.object("", SYSTEM));
    Cluster.apply(
        Cluster.renderChart(
            SYSTEM,
            "--show-only=templates/rbac.yaml",
            "--show-only=templates/rbac-secrets.yaml",
            "--set=controller.writeSecrets=true"));
    String controller =
        "controller --lease-duration=8s --http 127.0.0.1:9870 --kubeconfig "
            + Cluster.kubeconfigFor(SYSTEM, "davit-controller");
    try (Shell.Running old = released.start(controller, "")) {
      Cluster.apply(glusterClass + GlusterManifests.claim("finished", "1Gi"));
      eventually(() -> assertThat(capacities()).as(old::output).containsExactly("1Gi"));
      eventually(() -> assertThat(StoredIntent.configMaps(API, SYSTEM)).isEmpty());
      heketi.jobs().hold();
      Cluster.apply(GlusterManifests.claim("unfinished", "1Gi"));
      killDuringItsJob(old);
    }
    List<String> made = heketi.volumes().stream().map(HeketiVolume::id).toList();
    assertThat(made).hasSize(2);
    assertThat(StoredIntent.configMaps(API, SYSTEM)).hasSize(1);
    assertThat(API.list(ApiResource.VOLUME, "")).hasSize(1);

    // A new pod has a new home.
    try (Shell.Running fresh = Build.current(folder.resolve("new")).start(controller, "")) {
      eventually(() -> assertThat(capacities()).as(fresh::output).containsExactly("1Gi", "1Gi"));
      Cluster.apply(
          GlusterManifests.claim("finished", "2Gi") + GlusterManifests.claim("unfinished", "2Gi"));
      eventually(() -> assertThat(capacities()).as(fresh::output).containsExactly("2Gi", "2Gi"));
      assertThat(heketi.volumes()).map(HeketiVolume::id).containsExactlyInAnyOrderElementsOf(made);
      assertThat(heketi.volumes()).allMatch(volume -> volume.sizeGib() == 2);
      assertThat(heketi.volumes()).map(HeketiVolume::gid).doesNotHaveDuplicates();
      assertThat(current.run("audit --kubeconfig " + Cluster.ADMIN_KUBECONFIG).ok())
          .isEqualTo("clean: 2 confirmed\n");

      Cluster.kubectl("delete", "pvc", "--all", "--wait=false").ok();
      eventually(
          () ->
              assertThat(API.list(ApiResource.VOLUME, ""))
                  .as(fresh::output)
                  .map(Meta::name)
                  .isEmpty());
    }
    assertThat(heketi.volumes()).isEmpty();
    assertThat(StoredIntent.configMaps(API, SYSTEM)).isEmpty();
    assertThat(Cluster.kubectl("get", "endpoints,services", "-o", "name").ok().lines())
        .allMatch(name -> name.endsWith("/kubernetes"));
  }
}
