package io.davit.lab.nodes;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.support.Node.NODE1;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.csi.Pods;
import io.davit.lab.csi.Release;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * SIGKILL for the agent or the controller at each write of a provision and of a delete on a node.
 * Each step has a claim of its own, and the write that it was making takes effect or is lost.
 */
class KilledMidCallTest {
  private static final Duration RECOVERY = Duration.ofMinutes(4);

  private static WriteGate gate;
  private static int provisionWrites;
  private static int deleteWrites;

  @BeforeAll
  static void countTheWrites() throws IOException, GeneralSecurityException {
    gate = new WriteGate();
    Release.install("local.enabled=true", "controller.extraArgs={--workers=64}");
    Disks.delayedClass("killed", "fsType: ext4");
    // The first shows the controller that the node answers, and may meet the webhook before it is
    // in force.
    for (int round = 0; round < 2; round++) {
      gate.holdAt(List.of());
      claims("counted", 1);
      awaitSettled(1);
      String volume = Pods.field("pvc/counted-0", ".spec.volumeName");
      provisionWrites = gate.writesFor(volume).size();
      delete("counted");
      awaitSettled(0);
      deleteWrites = gate.writesFor(volume).size() - provisionWrites;
      System.out.println("a volume's writes: " + gate.writesFor(volume));
    }
    assertThat(provisionWrites).as("an intent, a call and a volume").isGreaterThanOrEqualTo(8);
    assertThat(deleteWrites).as("a call and a volume").isGreaterThanOrEqualTo(6);
  }

  @AfterAll
  static void restore() {
    gate.close();
  }

  @AfterEach
  void nothingIsLeft() {
    gate.release(true);
    Disks.deleteAllAndExpectNothingLeft();
  }

  @ParameterizedTest
  @CsvSource({"node,true", "node,false", "controller,true", "controller,false"})
  void nothingLeaks(String victim, boolean writesTakeEffect) {
    hold(provisionWrites, () -> claims("kept", provisionWrites));
    kill(victim, writesTakeEffect, () -> {});
    awaitSettled(provisionWrites);

    hold(provisionWrites, () -> claims("unwanted", provisionWrites));
    kill(victim, writesTakeEffect, () -> delete("unwanted"));
    awaitSettled(provisionWrites);

    hold(deleteWrites, () -> delete("kept"));
    kill(victim, writesTakeEffect, () -> {});
    awaitSettled(0);
  }

  private static void hold(int steps, Runnable start) {
    gate.holdAt(IntStream.rangeClosed(1, steps).boxed().toList());
    start.run();
    eventually(() -> assertThat(gate.held()).hasSize(steps));
    System.out.println("killing at " + gate.held());
  }

  private static void kill(String component, boolean writesTakeEffect, Runnable whileDead) {
    List<ProcessHandle> victims =
        Stream.of(Node.values())
            .flatMap(node -> node.processes(".*io.davit.cli.Main " + component + " .*").stream())
            .toList();
    assertThat(victims).isNotEmpty().allMatch(ProcessHandle::destroyForcibly);
    whileDead.run();
    gate.release(writesTakeEffect);
    // A new pod starts at once, where kubelet would wait ever longer to restart a container.
    String selector = "--selector=app.kubernetes.io/component=" + component;
    Cluster.kubectl("-n", Release.NAMESPACE, "delete", "pods", selector).ok();
    Release.awaitRollout("daemonset/davit-node");
    Release.awaitRollout("deployment/davit-controller");
  }

  /** Sends them to the first node, as the scheduler would. */
  private static void claims(String name, int count) {
    String claim =
        """
        ---
        {apiVersion: v1, kind: PersistentVolumeClaim,
         metadata: {name: %1$s-%2$d, labels: {set: %1$s}, annotations: {volume.kubernetes.io/selected-node: node1}},
         spec: {storageClassName: killed, accessModes: [ReadWriteOnce], resources: {requests: {storage: 16Mi}}}}
        """;
    Cluster.apply(
        IntStream.range(0, count).mapToObj(each -> claim.formatted(name, each)).collect(joining()));
  }

  private static void delete(String name) {
    Cluster.kubectl("delete", "pvc", "--selector=set=" + name, "--wait=false").ok();
  }

  private static void awaitSettled(int claims) {
    eventually(
        RECOVERY,
        () -> {
          assertThat(Pods.field("pvc,pv", ".items[*].status.phase"))
              .isEqualTo(String.join(" ", Collections.nCopies(2 * claims, "Bound")));
          assertThat(
                  Cluster.kubectl("-n", Release.NAMESPACE, "get", "configmaps,nodecalls", "-oname")
                      .ok())
              .doesNotContain("intent", "/provision-", "/abandon-", "/delete-");
          assertThat(Disks.on(NODE1)).hasSize(claims);
        });
    Disks.davit("audit").ok();
  }
}
