package io.davit.lab.nodes;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.support.Node.NODE1;
import static io.davit.lab.support.Node.NODE2;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.csi.Pods;
import io.davit.lab.csi.Release;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import io.davit.lab.support.Shell;
import io.davit.lab.support.Zips;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What {@code get}, {@code explain} and {@code doctor} say of real pods on real nodes. */
class OperatorsViewTest {
  @TempDir Path folder;

  @BeforeAll
  static void install() {
    Release.install("local.enabled=true");
    Disks.delayedClass("viewed", "");
  }

  @AfterEach
  void nothingIsLeft() {
    Cluster.kubectl("uncordon", "node1", "node2").ok();
    Disks.deleteAllAndExpectNothingLeft();
  }

  private static void runOn(Node node, String name) {
    Cluster.kubectl("cordon", node.other().toString()).ok();
    Pods.claim(name, "viewed", "ReadWriteOnce", "100Mi", "");
    Pods.run(name, name, "", Pods.AT_DATA);
    Cluster.kubectl("uncordon", node.other().toString()).ok();
  }

  private static Shell.Result inPod(String pod, String words) {
    return Cluster.kubectl(
        ("-n " + Release.NAMESPACE + " exec " + pod + " -- davit " + words).split(" "));
  }

  @Test
  void aWorkingClusterAndThenASilentAgent() throws IOException {
    runOn(NODE1, "one");
    runOn(NODE2, "two");
    Pods.exec("one", "dd if=/dev/zero of=/data/file bs=1M count=20 conv=fsync").ok();

    eventually(
        () ->
            assertThat(Disks.davit("get claims").ok())
                .containsPattern("one +Bound +100Mi +20Mi +one +node1 +ok +node1:home")
                .containsPattern("two +Bound +100Mi +\\S+ +two +node2 +ok +node2:home"));
    assertThat(Disks.davit("get mounts").ok())
        .containsPattern("node1 +default/one +one +pvc-\\S+ +rw +20Mi +ok");
    assertThat(Disks.davit("explain one").ok())
        .contains("mount: ok: pod one on node node1: it answers\n");
    Path bundle = folder.resolve("report.zip");
    assertThat(Disks.davit("doctor --bundle " + bundle).ok())
        .containsPattern("mounts +ok +2 mounts")
        .contains("no problems found");
    String agentPod = Release.agentField(NODE1, "/metadata/name");
    assertThat(Zips.read(bundle))
        .doesNotContainKey("missing.txt")
        .hasEntrySatisfying(
            "logs/" + agentPod + ".log", log -> assertThat(log).contains("provision pvc-"));
    assertThat(inPod(agentPod, "doctor").ok())
        .contains("1 mount on the host of process " + Node.HOST_PROCESS);
    assertThat(inPod(agentPod, "audit").failed(2)).contains("add --cluster");
    assertThat(
            inPod(Release.controllerField("/metadata/name").split(" ")[0], "audit --cluster").ok())
        .contains("clean: 2 confirmed");

    String agent = Long.toString(NODE2.processes(".*io.davit.cli.Main node .*").get(0).pid());
    Shell.run("kill", "-STOP", agent).ok();
    try {
      Shell.Result silent = Disks.davit("get claims");
      assertThat(silent.failed(1)).contains("node node2: its agent does not answer");
      assertThat(silent.out()).containsPattern("one .* ok ").containsPattern("two .* unknown ");
    } finally {
      Shell.run("kill", "-CONT", agent);
    }
  }
}
