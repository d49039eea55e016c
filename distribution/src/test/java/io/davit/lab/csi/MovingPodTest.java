package io.davit.lab.csi;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.csi.Pods.exec;
import static io.davit.lab.csi.Pods.field;
import static io.davit.lab.csi.San.initiator;
import static io.davit.lab.csi.San.targets;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A pod's ReadWriteOnce disk, on a real tgtd, goes from node to node. */
class MovingPodTest {
  private static final String OUT_OF_SERVICE =
      "node.kubernetes.io/out-of-service=nodeshutdown:NoExecute";

  /** Each pod appends numbered lines, and notes outside the volume each one that was synced. */
  private static final String WRITER =
      """
      touch /data/lines; n=$(wc -l </data/lines); echo $n >/notes/$0.found
      while :; do
        n=$((n+1))
        echo "$n $0" >>/data/lines && sync /data/lines && echo $n >>/notes/$0.synced
        usleep 50000
      done
      """;

  private static final Path NOTES = Archive.labState("writers");

  @BeforeAll
  static void install() throws IOException {
    San.install();
  }

  @AfterAll
  static void removePlugin() throws IOException {
    San.remove();
  }

  @Test
  void itFollowsItsPodAndALostNodeIsFencedFirst() {
    // The worst case: the controller is lost with the node, and its successor has to fence.
    Node doomed = Node.named(Release.controllerField("/spec/nodeName"));
    Node survivor = doomed.other();
    Pods.claim("disk", "san", "ReadWriteOnce", "32Mi", "");

    startWriter("first", survivor);
    moveCleanly("first", "second", doomed);
    assertThat(survivor.csiMounts()).isEmpty();
    assertThat(events("Fenced")).as("a clean move is no fence").isEmpty();

    doomed.cutOff();
    try {
      Cluster.kubectl("taint", "node", doomed.toString(), OUT_OF_SERVICE).ok();
      awaitMoreLines("second");
      startWriter("third", survivor);

      assertThat(doomed.processes(".*usleep.* second ")).as("the old writer").isNotEmpty();
      assertOnlyAdmitted(survivor);
      eventually(
          () ->
              assertThat(events("Fenced")).singleElement().asString().contains(doomed.toString()));
      awaitMoreLines("third");
      assertThat(synced("second"))
          .as("nothing of the old writer's was accepted once the new one had the disk")
          .isLessThanOrEqualTo(found("third"));
      assertLinesAreInOrder("third", "first second third");
    } finally {
      // open-iscsi would give up by itself, and fail the writes that hang. QEMU tries for ever.
      doomed.processes("qemu-storage-daemon .*").forEach(ProcessHandle::destroyForcibly);
      doomed.reconnect();
      Cluster.kubectl("taint", "node", doomed.toString(), OUT_OF_SERVICE + "-");
    }

    eventually(Duration.ofMinutes(4), () -> assertThat(events("Unfenced")).isNotEmpty());
    assertThat(doomed.csiMounts()).isEmpty();
    moveCleanly("third", "fourth", doomed);
    assertLinesAreInOrder("fourth", "first second third fourth");

    Cluster.kubectl("delete", "pod/fourth", "pvc/disk").ok();
    eventually(() -> assertThat(targets()).doesNotContain("Backing store path: /"));
    assertThat(Shell.bash("losetup --list")).doesNotContain("userspace-iscsi");
  }

  private static void moveCleanly(String from, String to, Node node) {
    Cluster.kubectl("delete", "pod", from).ok();
    startWriter(to, node);
    assertThat(found(to)).isGreaterThanOrEqualTo(synced(from));
    assertOnlyAdmitted(node);
  }

  private static void startWriter(String name, Node node) {
    Cluster.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: %s}
        spec:
          nodeSelector: {kubernetes.io/hostname: %s}
          terminationGracePeriodSeconds: 1
          containers:
            - name: main
              image: lab.local/busybox:1
              imagePullPolicy: Never
              command: [sh, -c, '%s', %1$s]
              volumeMounts: [{name: data, mountPath: /data}, {name: notes, mountPath: /notes}]
          volumes:
            - {name: data, persistentVolumeClaim: {claimName: disk}}
            - {name: notes, hostPath: {path: %s, type: DirectoryOrCreate}}
        """
            .formatted(name, node, WRITER.replace("$", "$$").replace("\n", "\n\n        "), NOTES));
    // Kubernetes takes over a minute to give a node up.
    eventually(Duration.ofMinutes(5), () -> assertThat(synced(name)).isPositive());
    eventually(() -> assertThat(field("pod/" + name, ".status.phase")).isEqualTo("Running"));
  }

  private static void awaitMoreLines(String writer) {
    long before = synced(writer);
    eventually(() -> assertThat(synced(writer)).isGreaterThan(before + 20));
  }

  /** Two writers at once would repeat a number, or take turns. */
  private static void assertLinesAreInOrder(String pod, String writers) {
    String check =
        "head -n %d /data/lines | awk '$1 != NR { print \"bad line\", NR } $2 != last { print last = $2 }'";
    assertThat(exec(pod, check.formatted(synced(pod))).ok().strip().replace('\n', ' '))
        .isEqualTo(writers);
  }

  /** The target lists both the initiators that may log in, and those that have. */
  private static void assertOnlyAdmitted(Node node) {
    assertThat(targets())
        .contains("Initiator: " + initiator(node))
        .doesNotContain(initiator(node.other()));
  }

  private static List<String> events(String reason) {
    return Cluster.kubectl(
            "get",
            "events",
            "--all-namespaces",
            "--field-selector=reason=" + reason,
            "--output=jsonpath={range .items[*]}{.message}{\"\\n\"}{end}")
        .ok()
        .lines()
        .distinct()
        .toList();
  }

  /** Returns how many lines the volume had when the writer started. */
  private static long found(String writer) {
    return lastNumber(writer + ".found");
  }

  /** Returns the last line of the writer's that the target has confirmed; 0 if none. */
  private static long synced(String writer) {
    return lastNumber(writer + ".synced");
  }

  private static long lastNumber(String note) {
    String text = Shell.run("tail", "-n1", NOTES.resolve(note).toString()).out().strip();
    return text.isEmpty() ? 0 : Long.parseLong(text);
  }
}
