package io.davit.lab.systemd;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.Samba;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Pods on each shipped plugin, with kubelet, containerd and the mount helpers under systemd. */
class PodVolumesTest extends NodeCase {
  /** Gluster's unmounter is a younger fork of the client. */
  private static final String FUSE_CLIENT = "pgrep --oldest --exact glusterfs";

  private static AzureStandIn azure;
  private static HeketiStandIn heketi;

  @BeforeAll
  static void startStandIns() {
    azure = Samba.startAzure();
    heketi = HeketiStandIn.builder().realGluster().start();
  }

  @AfterAll
  static void stopStandIns() {
    heketi.close();
    azure.close();
  }

  @Test
  void aPodKeepsWritingToAnIscsiVolumeThatLosesOneOfTwoPaths() throws IOException {
    Cluster.apply(Manifests.tgtClass());
    Pod pod = Pod.start("two-paths", "tgt", "ReadWriteOnce", "32Mi");
    assertThat(pod.mount()).startsWith("/dev/mapper/").contains(" ext4 ");
    assertThat(pod.exec("stat -c %g /data/lines")).isEqualTo("" + Pod.FS_GROUP);
    eventually(() -> assertThat(Machine.paths()).containsExactly("active", "active"));

    server("san.sh", "cut");
    try {
      eventually(() -> assertThat(Machine.paths()).containsExactlyInAnyOrder("active", "failed"));
      pod.awaitWrites(0);
    } finally {
      server("san.sh", "mend");
    }
    eventually(() -> assertThat(Machine.paths()).containsExactly("active", "active"));
    pod.awaitWrites(0);
  }

  @Test
  void aMultipathVolumeGrowsUnderItsPod() throws IOException {
    Cluster.apply(Manifests.lioClass());
    Pod pod = Pod.start("growing", "lio", "ReadWriteOncePod", "32Mi");

    pod.grow("128Mi");

    assertThat(size(pod)).isGreaterThan(100 * Sizes.MIB);
    pod.awaitWrites(0);
    pod.awaitTrueUsage();
  }

  @Test
  void aPodWritesToAnSmbShareAsItsFsGroup() {
    Cluster.apply(azure.access(AzureStandIn.Way.RESOURCE_MANAGER).manifests("azure"));
    Pod pod = Pod.start("share", "azure", "ReadWriteMany", "1Gi");

    assertThat(pod.mount()).startsWith("//10.78.0.1/").contains(" cifs ", "gid=" + Pod.FS_GROUP);
    assertThat(size(pod)).isEqualTo(Sizes.GIB);
    String share = azure.subscription().shares().firstKey();
    assertThat(Samba.exec("head", "-n1", share + "/lines").ok()).isEqualTo("line\n");
    pod.awaitTrueUsage();

    deletingLeavesNothing();
    assertThat(azure.subscription().shares()).isEmpty();
  }

  @Test
  void aGlusterClientHasAScopeOfItsOwnAndOutlivesTheAgentAndTheRuntime() {
    assertThat(Machine.bash("cat /proc/1/comm; stat -f -c %T /sys/fs/cgroup").lines())
        .containsExactly("systemd", "cgroup2fs");
    Cluster.apply(
        GlusterManifests.heketiClass(heketi, Map.of())
            .replace("kubernetes.io/glusterfs", "glusterfs.davit.io"));
    Pod pod = Pod.start("shared", "gluster", "ReadWriteMany", "1Gi");
    String client = Machine.bash(FUSE_CLIENT);
    assertThat(Machine.bash("cat /proc/" + client + "/cgroup"))
        .matches("0::/system\\.slice/run-\\w+\\.scope");
    assertThat(Machine.bash("systemctl show -P Description $(ps -o unit= " + client + ")"))
        .isEqualTo("Davit mount helper");
    String agent = Machine.bash("pgrep --exact java");

    Cluster.kubectl("-n", NAMESPACE, "delete", "pods", "--all").ok();
    Machine.bash("test ! -e /proc/" + agent + "; systemctl restart containerd kubelet");
    awaitAgent();

    pod.awaitWrites(0);
    assertThat(Machine.bash(FUSE_CLIENT)).isEqualTo(client);
    pod.awaitTrueUsage();
    deletingLeavesNothing();
    assertThat(heketi.volumes()).isEmpty();
  }

  private static long size(Pod pod) {
    return Long.parseLong(pod.exec("stat -f -c '%b*%S' /data | bc"));
  }
}
