package io.davit.lab.nodes;

import static io.davit.lab.csi.Pods.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.csi.Pods;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import io.davit.lab.support.Shell;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** What {@code local} holds on the two nodes. The first has a disk of 20Gi, the second of 4Gi. */
final class Disks {
  private static final Archive DAVIT = new Archive(Archive.labState("admin"));

  private Disks() {}

  /** Makes a class whose claims wait for their first pod. */
  static void delayedClass(String name, String parameters) {
    delayedClass(name, "local.davit.io", parameters);
  }

  static void delayedClass(String name, String provisioner, String parameters) {
    Cluster.apply(
        Pods.yaml(
            """
            {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s},
             provisioner: %s, volumeBindingMode: WaitForFirstConsumer,
             allowVolumeExpansion: true, parameters: {%s}}
            """
                .formatted(name, provisioner, parameters)));
  }

  /** Returns the folders of volumes and snapshots, whole or not. */
  static List<String> on(Node node) {
    return Shell.bash(
            "find %s -type d -path '*/local/volumes/*' -prune -printf '%%f\\n'"
                .formatted(Archive.labState(node + "/home")))
        .lines()
        .toList();
  }

  /** Returns the node whose disk holds a bound claim's data. */
  static Node holding(String claim) {
    eventually(() -> assertThat(Pods.field("pvc/" + claim, ".status.phase")).isEqualTo("Bound"));
    String volume = Pods.field("pvc/" + claim, ".spec.volumeName");
    String folder = Pods.field("pv/" + volume, ".spec.csi.volumeHandle").replace("v1:", "");
    List<Node> nodes = Stream.of(Node.values()).filter(node -> on(node).contains(folder)).toList();
    assertThat(nodes).as("the nodes with " + folder).hasSize(1);
    return nodes.get(0);
  }

  static List<String> warningsAbout(String name) {
    return Cluster.kubectl(
            "get",
            "events",
            "--field-selector=type=Warning,involvedObject.name=" + name,
            "-o",
            "jsonpath={range .items[*]}{.message}{\"\\n\"}{end}")
        .ok()
        .lines()
        .toList();
  }

  static Shell.Result davit(String words) {
    return DAVIT.run((words + " --kubeconfig=" + Cluster.ADMIN_KUBECONFIG).split(" "));
  }

  static void deleteAllAndExpectNothingLeft() {
    Cluster.kubectl("delete", "statefulsets,pods,pvc", "--all", "--wait=false").ok();
    eventually(
        Duration.ofMinutes(3),
        () -> {
          assertThat(Cluster.kubectl("get", "pods,pvc,pv", "-o", "name").ok()).isEmpty();
          assertThat(on(Node.NODE1)).isEmpty();
          assertThat(on(Node.NODE2)).isEmpty();
        });
  }
}
