package io.davit.lab.nodes;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.csi.Pods.field;
import static io.davit.lab.support.Node.NODE1;
import static io.davit.lab.support.Node.NODE2;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.csi.Pods;
import io.davit.lab.csi.Release;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import io.davit.lab.support.Shell;
import java.util.List;
import java.util.stream.IntStream;
import org.assertj.core.data.Percentage;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Where claims of {@code local} land on two nodes with unequal disks. */
class PlacementTest {
  @BeforeAll
  static void install() {
    Cluster.kubectl("label", "--overwrite", "node", "node2", "kubernetes.io/hostname=other").ok();
    Release.install("local.enabled=true");
    Disks.delayedClass("exact", "fsType: xfs, overcommit: '1'");
    Pods.storageClass("at-once", "local.davit.io", "overcommit: '1'");
  }

  @AfterEach
  void nothingIsLeft() {
    Cluster.kubectl("uncordon", "node1", "node2").ok();
    Disks.deleteAllAndExpectNothingLeft();
  }

  @Test
  void claimsLandWhereTheyFitAndAFullNodeIsPassedOver() {
    Writers large = Writers.start("large", "exact", "6Gi", 3);
    for (int replica = 0; replica < 3; replica++) {
      assertThat(large.node(replica))
          .isEqualTo(Disks.holding(large.claim(replica)))
          .isEqualTo(NODE1);
    }

    Writers small = Writers.start("small", "exact", "3Gi", 2);
    assertThat(small.node(0)).isEqualTo(Disks.holding(small.claim(0))).isEqualTo(NODE2);
    eventually(
        () ->
            assertThat(Disks.warningsAbout(small.claim(1)))
                .anyMatch(text -> text.contains("largest")));
    assertThat(field("pvc/" + small.claim(1), ".status.phase")).isEqualTo("Pending");

    int lines = small.awaitWrites(0, 0);
    Cluster.kubectl("delete", "pod", small.pod(0)).ok();
    small.awaitWrites(0, lines);
    assertThat(small.node(0)).isEqualTo(NODE2);

    Cluster.kubectl("scale", "statefulset/large", "--replicas=2").ok();
    Cluster.kubectl("delete", "pvc", large.claim(2)).ok();
    assertThat(small.node(1)).isEqualTo(Disks.holding(small.claim(1))).isEqualTo(NODE1);
    Disks.davit("audit").ok();
  }

  @Test
  void fiftyClaimsAtOnceFillBothDisksAndNoMore() {
    Cluster.apply(
        IntStream.range(0, 50)
            .mapToObj(
                number ->
                    """
                    ---
                    {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: many-%d},
                     spec: {storageClassName: at-once, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
                    """
                        .formatted(number))
            .reduce("", String::concat));

    // Each file system keeps some of its disk for itself.
    eventually(() -> assertThat(claimsThatAre("Bound")).hasSize(19 + 3));
    for (String claim : claimsThatAre("Pending")) {
      eventually(() -> assertThat(Disks.warningsAbout(claim)).isNotEmpty());
    }
    assertThat(Disks.on(NODE1)).hasSize(19);
    assertThat(Disks.on(NODE2)).hasSize(3);
  }

  @Test
  void aCloneGoesToItsSourcesNode() {
    Cluster.kubectl("cordon", "node1").ok();
    Writers source = Writers.start("source", "exact", "320Mi", 1);
    assertThat(source.node(0)).isEqualTo(NODE2);
    Cluster.kubectl("uncordon", "node1").ok();

    String from = "dataSource: {kind: PersistentVolumeClaim, name: %s}".formatted(source.claim(0));
    Pods.claim("clone", "exact", "ReadWriteOnce", "320Mi", from);
    Pods.run("reader", "clone", "", Pods.AT_DATA);

    assertThat(Disks.holding("clone")).isEqualTo(NODE2);
    assertThat(Pods.exec("reader", "head -n 1 /data/lines").ok()).isEqualTo("1\n");
  }

  @Test
  void aMoveEmptiesANode() {
    Writers app = Writers.start("app", "exact", "320Mi", 1);
    Node first = app.node(0);
    String uid = field("pvc/" + app.claim(0), ".metadata.uid");
    int lines = app.awaitWrites(0, 10);
    String firstWritten = Pods.exec(app.pod(0), "date +%s%N | tee /data/mark").ok();
    Cluster.kubectl("cordon", first.toString()).ok();

    Disks.davit("move --from-node " + first + " --evict --verify --apply").ok();
    Disks.davit("move " + app.claim(0) + " --finish").ok();

    app.awaitWrites(0, lines);
    assertThat(Pods.exec(app.pod(0), "cat /data/mark").ok()).isEqualTo(firstWritten);
    assertThat(app.node(0)).isEqualTo(Disks.holding(app.claim(0))).isEqualTo(first.other());
    assertThat(field("pvc/" + app.claim(0), ".metadata.uid")).isEqualTo(uid);
    eventually(() -> assertThat(Disks.on(first)).isEmpty());
  }

  @Test
  void aSilentAgentDelaysNoOtherNodeAndLeavesNothing() {
    String agent = Long.toString(NODE2.processes(".*io.davit.cli.Main node .*").get(0).pid());
    Shell.run("kill", "-STOP", agent).ok();
    try {
      // By hand, since the scheduler passes over a node as soon as that is known to be silent.
      for (String claim : List.of("stuck0", "stuck1", "stuck2")) {
        Pods.claim(claim, "exact", "ReadWriteOnce", "320Mi", "");
        Cluster.kubectl("annotate", "pvc", claim, "volume.kubernetes.io/selected-node=node2").ok();
      }
      eventually(
          () ->
              assertThat(Disks.warningsAbout("stuck0"))
                  .anyMatch(text -> text.contains("its agent")));
      Cluster.kubectl("cordon", "node2").ok();

      assertThat(Writers.start("other", "exact", "320Mi", 1).node(0)).isEqualTo(NODE1);

      assertThat(Disks.on(NODE2)).isEmpty();
      Cluster.kubectl("delete", "statefulsets,pods,pvc", "--all").ok();
    } finally {
      Shell.run("kill", "-CONT", agent);
    }
    eventually(() -> Disks.davit("audit").ok());
  }

  @Test
  void kubeletsUsageIsWithinFivePercentOfDu() {
    Pods.claim("folder", "at-once", "ReadWriteOnce", "1Gi", "");
    Pods.claim("image", "exact", "ReadWriteOnce", "1Gi", "");
    for (String name : List.of("folder", "image")) {
      Pods.run(name, name, "", Pods.AT_DATA);
      String fill =
          "dd if=/dev/zero of=/data/file bs=1M count=200 conv=fsync; du -sk /data | cut -f 1";
      double du = Long.parseLong(Pods.exec(name, fill).ok().strip()) * 1024.0;
      eventually(
          () ->
              assertThat(Cluster.usedBytesOf(name, Disks.holding(name).toString()))
                  .isCloseTo(du, Percentage.withPercentage(5)));
    }
  }

  private static List<String> claimsThatAre(String phase) {
    String names = ".items[?(@.status.phase==\"%s\")].metadata.name".formatted(phase);
    return List.of(field("pvc", names).split(" "));
  }
}
