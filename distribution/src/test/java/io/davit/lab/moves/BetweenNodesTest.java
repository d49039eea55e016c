package io.davit.lab.moves;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.support.Node.NODE1;
import static io.davit.lab.support.Node.NODE2;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.csi.Pods;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import io.davit.lab.support.Shell;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Takes volumes that live on one node to the other. */
class BetweenNodesTest extends MoveCase {
  /** Its modes are those that kubelet gives for an fsGroup whenever the pod starts. */
  private static final String TREE =
      "mkdir /data/tree; cd /data/tree; head -c 9000000 /dev/urandom >large; ln large hard;"
          + " ln -s large soft; mkfifo pipe; truncate -s 100M holes; chmod 660 large holes";

  private static final String LISTING =
      "cd /data/tree; stat -c '%N %F %a %u %g %h %s %Y' large hard holes; readlink soft;"
          + " test -p pipe; sha256sum large";

  /** What a NetworkPolicy does, which the lab's pod network does not enforce. */
  private static final String DROP = "PREROUTING --table raw -p tcp --dport 7447 --jump DROP";

  @AfterEach
  void uncordon() {
    Cluster.kubectl("uncordon", "node1").ok();
  }

  @Test
  void aCordonedNodeIsEmptiedOnDavitsImageAndFilledAgainOnAnother() {
    try (ForeignProvisioner foreign = new ForeignProvisioner()) {
      App app = startOnFirstNode("emptied", "foreign");
      app.exec(0, TREE);
      String tree = app.exec(0, LISTING);
      Cluster.kubectl("cordon", "node1").ok();

      assertThat(Site.davit("move", "--from-node=node1").ok())
          .containsPattern("emptied/data-app-0 +foreign@node1 +foreign@node2 .* ready")
          .contains("GNU tar", "crosses the network");
      Site.davit("move", "--from-node=node1", "--evict", "--verify", "--apply").ok();
      Site.davit("move", "--from-node=node1", "--finish").ok();

      assertSettled(app, "foreign", NODE2);
      assertThat(app.exec(0, LISTING)).isEqualTo(tree);
      assertThat(foreign.disks(NODE1)).isEmpty();

      Cluster.kubectl("uncordon", "node1").ok();
      String[] back = {"--to-node=node1", "--evict", "--apply", "--bwlimit=1Mi", Site.RSYNC};
      Shell.Running first = app.startMove(back);
      eventually(Duration.ofMinutes(2), () -> assertThat(NODE1.processes("rsync .*")).isNotEmpty());
      first.process().destroyForcibly().onExit().join();
      assertThat(app.move(back).ok()).contains("while the claim was in use");
      app.move("--finish").ok();

      assertSettled(app, "foreign", NODE1);
      assertThat(app.exec(0, LISTING)).isEqualTo(tree);
      assertThat(foreign.disks(NODE2)).isEmpty();
      app.delete();
    }
  }

  @Test
  void aBlockedNetworkIsNamedAndTheApplicationRunsOn() {
    try (ForeignProvisioner foreign = new ForeignProvisioner()) {
      App app = startOnFirstNode("isolated", "foreign");
      String pod = podField(app, ".metadata.uid");
      NODE1.bash("iptables --append " + DROP);
      try {
        assertThat(app.move("--to-node=node2", "--evict", "--apply").failed(1))
            .contains("has taken no connection", "NetworkPolicy", "TCP port 7447", "rolled back");
      } finally {
        NODE1.bash("iptables --delete " + DROP);
      }

      assertSettled(app, "foreign", NODE1);
      assertThat(podField(app, ".metadata.uid")).isEqualTo(pod);
      assertThat(foreign.disks(NODE2)).isEmpty();
      app.delete();
    }
  }

  @Test
  void localVolumesOfBothKindsLeaveACordonedNode() {
    String device = "volumeDevices: [{name: data, devicePath: /dev/disk}]";
    String sum = "sha256sum /dev/disk";
    Pods.claim("disk", "folder", "ReadWriteOnce", "24Mi", "volumeMode: Block");
    Pods.run("before", "disk", "", device);
    Pods.exec("before", "dd if=/dev/urandom of=/dev/disk bs=1M seek=3 count=9 conv=fsync").ok();
    String written = Pods.exec("before", sum).ok();
    Cluster.kubectl("delete", "pod/before").ok();
    App app = startOnFirstNode("local", "folder");
    Cluster.kubectl("cordon", "node1").ok();

    Site.davit("move", "--from-node=node1", "--evict", "--verify", "--apply", Site.RSYNC).ok();
    Site.davit("move", "--from-node=node1", "--finish").ok();

    assertThat(Site.localData()).isEmpty();
    assertSettled(app, "folder", NODE2);
    Pods.run("after", "disk", "", device);
    assertThat(Pods.exec("after", sum).ok()).isEqualTo(written);
    Cluster.kubectl("delete", "pod/after", "pvc/disk").ok();
    app.delete();
  }

  /** The second node is cordoned until then. */
  private static App startOnFirstNode(String namespace, String className) {
    App app = new App(namespace, className, "32Mi", 1, NODE1).startAnywhere();
    Cluster.kubectl("uncordon", "node2").ok();
    return app;
  }

  private static void assertSettled(App app, String className, Node node) {
    app.assertNothingLost();
    app.assertSettledOn(className);
    assertThat(podField(app, ".spec.nodeName")).isEqualTo(node.toString());
    eventually(() -> assertThat(app.kubectl("get", "secrets", "-o", "name").ok()).isEmpty());
  }

  private static String podField(App app, String path) {
    return app.kubectl("get", "pod/app-0", "-o", "jsonpath={" + path + "}").ok();
  }
}
