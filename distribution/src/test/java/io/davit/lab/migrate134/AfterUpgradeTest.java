package io.davit.lab.migrate134;

import static io.davit.lab.migration.Stranded.API;
import static io.davit.lab.migration.Stranded.call;
import static io.davit.lab.migration.Stranded.soon;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.lab.migration.Pod;
import io.davit.lab.migration.Stranded;
import io.davit.lab.migration.Stranded.Pair;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import io.davit.standin.heketi.HeketiVolume;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** An operator who has upgraded already, and whose pods are stuck. */
class AfterUpgradeTest {
  private static final String SHOP = "shop";

  private final HeketiStandIn heketi = HeketiStandIn.builder().realGluster().start();

  @AfterEach
  void stop() {
    heketi.close();
  }

  @Test
  void stuckPodsGetTheirDataAndReleasedDataIsKept() {
    Stranded.addClass(SHOP, heketi);
    Pair used = Stranded.carryOver(SHOP, heketi, "used", 1).get(0);
    Pair released = Stranded.carryOver(SHOP, heketi, "released", 1).get(0);
    fill(used, "replicate:3");
    fill(released, "none");
    released.release();
    String claimUid = used.claim().uid();
    Pod stuck = Pod.idle(SHOP, "stuck", used.claimName());
    soon("the pod to be refused").until(() -> stuck.events().contains("no volume plugin matched"));
    soon("Kubernetes to give up").until(() -> released.volume().phase().equals("Failed"));
    Stranded.startAgent();
    Stranded.startController();

    assertThat(Stranded.run("migrate", "--apply", "-n", SHOP).ok())
        .contains("2 migrated", "ends as Retain");

    assertThat(stuck.running().exec("cat /data/greeting; echo more > /data/more"))
        .isEqualTo(used.claimName());
    assertThat(call("migrate", "-n", SHOP).ok())
        .contains("2 already-migrated")
        .doesNotContain("shop/stuck");
    API.patch(
        ApiResource.CLAIM,
        used.claim().json(),
        Stranded.json("{'spec': {'resources': {'requests': {'storage': '2Gi'}}}}"));
    soon("the claim to grow")
        .until(() -> used.claim().json().at("/status/capacity/storage").asText().equals("2Gi"));
    soon("the pod to see it")
        .until(
            () ->
                Long.parseLong(stuck.exec("df -Pk /data | awk 'NR == 2 { print $2 }'"))
                    > 2_000_000);
    assertThat(used.claim().uid()).isEqualTo(claimUid);
    assertThat(call("migrate", "--rollback").failed(2)).contains("1.34", "--force");

    stuck.remove();
    used.release();
    soon("the volume to be reclaimed").until(() -> !used.hasVolume());
    assertThat(heketi.volumes())
        .extracting(HeketiVolume::name)
        .containsExactly(released.backing().name());
    assertThat(API.list(ApiResource.ENDPOINTS, SHOP)).hasSize(1);
    assertThat(released.volume().phase()).isEqualTo("Released");
    assertThat(released.volume().reclaimPolicy()).isEqualTo("Retain");
    assertThat(released.volume().annotation("davit.io/former-reclaim-policy")).contains("Delete");
    readThroughInlineReplacement(released);

    API.patch(
        ApiResource.VOLUME,
        released.volume().json(),
        Stranded.json("{'spec': {'persistentVolumeReclaimPolicy': 'Delete'}}"));
    soon("the operator's own choice to delete it").until(() -> heketi.volumes().isEmpty());
    API.delete(ApiResource.CLASS, "", SHOP);
  }

  /** What {@code -o yaml} prints for an inline source binds, and reaches the same data. */
  private static void readThroughInlineReplacement(Pair kept) {
    String endpoints = Meta.name(API.list(ApiResource.ENDPOINTS, SHOP).get(0));
    String source =
        "'glusterfs': {'endpoints': '%s', 'path': '%s'}"
            .formatted(endpoints, kept.backing().name());
    Pod inline = Pod.start(SHOP, "inline", source, "sleep 3600");
    assertThat(call("migrate").ok())
        .contains("Pod shop/inline, volume data", "claimName: inline-data");

    Cluster.apply(call("migrate", "-n", SHOP, "-o", "yaml").ok());
    API.delete(ApiResource.POD, SHOP, inline.name());

    Pod reader = Pod.idle(SHOP, "reader", "inline-data").running();
    assertThat(reader.exec("cat /data/greeting")).isEqualTo(kept.claimName());
    reader.remove();
  }

  /** Makes the Gluster volume that Heketi has on record, and puts a file on it. */
  private static void fill(Pair pair, String type) {
    String name = pair.backing().name();
    Shell.run(Stranded.server("gluster"), "create", name, "1", type, "2000").ok();
    Shell.bash(
        """
        mkdir %1$s; mount -t glusterfs -o log-file=%1$s.log 10.77.0.11:%2$s %1$s
        mountpoint -q %1$s; echo %3$s > %1$s/greeting; chmod 644 %1$s/greeting; umount %1$s
        """
            .formatted(Archive.labState(name), name, pair.claimName()));
  }
}
