package io.davit.lab.nodes;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.csi.Pods.field;
import static io.davit.lab.support.Node.NODE2;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.csi.Release;
import io.davit.lab.support.Cluster;
import org.junit.jupiter.api.Test;

/** The second node leaves for good, so this class must be the suite's last by name. */
class WrittenOffNodeTest {
  private static final String LONG_NAME = "rack-7." + "a-long-name.".repeat(6) + "lab.test";

  @Test
  void itsVolumesGoOnlyOnceItIsWrittenOffAndANodeWithALongNameTakesItsPlace() {
    Release.install("local.enabled=true");
    Disks.delayedClass("anywhere", "");
    Cluster.kubectl("cordon", "node1").ok();
    Writers lost = Writers.start("lost", "anywhere", "64Mi", 1);
    assertThat(lost.node(0)).isEqualTo(NODE2);
    String volume = field("pvc/" + lost.claim(0), ".spec.volumeName");
    Cluster.kubectl("delete", "statefulset", "lost", "--cascade=foreground").ok();

    Cluster.kubectl("delete", "node", "node2").ok();
    NODE2.rejoinAs(LONG_NAME);
    Cluster.kubectl("delete", "pvc", lost.claim(0)).ok();
    eventually(
        () ->
            assertThat(Disks.warningsAbout(volume))
                .anyMatch(text -> text.contains("node node2 is no longer in the cluster")));
    assertThat(field("pv/" + volume, ".status.phase")).isIn("Released", "Failed");

    Cluster.kubectl(
            "-n",
            Release.NAMESPACE,
            "create",
            "configmap",
            "davit-lost-nodes",
            "--from-literal=node2=disk failed")
        .ok();
    eventually(() -> assertThat(Cluster.kubectl("get", "pv", "-oname").ok()).isEmpty());
    assertThat(Disks.on(NODE2)).as("no data is deleted").hasSize(1);

    Writers next = Writers.start("next", "anywhere", "64Mi", 1);
    next.awaitWrites(0, 0);
    assertThat(field("pod/" + next.pod(0), ".spec.nodeName")).isEqualTo(LONG_NAME);
    assertThat(Disks.on(NODE2)).hasSize(2);
    Cluster.kubectl("delete", "statefulsets,pods,pvc", "--all").ok();
    eventually(() -> assertThat(Disks.on(NODE2)).hasSize(1));
    assertThat(Disks.davit("audit").out()).contains("unreferenced", volume);
  }
}
