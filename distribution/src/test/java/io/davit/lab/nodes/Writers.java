package io.davit.lab.nodes;

import static io.davit.lab.csi.Pods.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.csi.Pods;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import java.time.Duration;
import java.util.List;
import java.util.stream.LongStream;

/** A StatefulSet whose replicas append numbered lines to their claims. */
record Writers(String name) {
  private static final String SCRIPT =
      "trap exit TERM; touch /data/lines; n=$(wc -l </data/lines);"
          + " while :; do n=$((n+1)); echo $n >>/data/lines || exit; usleep 200000; done";

  /** Starts it, and does not wait. */
  static Writers start(String name, String className, String size, int replicas) {
    Cluster.apply(
        """
        apiVersion: apps/v1
        kind: StatefulSet
        metadata: {name: %1$s}
        spec:
          replicas: %2$d
          selector: {matchLabels: {app: %1$s}}
          volumeClaimTemplates:
            - metadata: {name: data}
              spec: {storageClassName: %3$s, accessModes: [ReadWriteOnce], resources: {requests: {storage: %4$s}}}
          template:
            metadata: {labels: {app: %1$s}}
            spec:
              automountServiceAccountToken: false
              terminationGracePeriodSeconds: 2
              containers: [{name: main, image: "lab.local/busybox:1", command: [sh, -c, '%5$s'], %6$s}]
        """
            .formatted(name, replicas, className, size, SCRIPT.replace("$", "$$"), Pods.AT_DATA));
    return new Writers(name);
  }

  String pod(int replica) {
    return name + "-" + replica;
  }

  String claim(int replica) {
    return "data-" + pod(replica);
  }

  Node node(int replica) {
    awaitWrites(replica, 0);
    return Node.named(Pods.field("pod/" + pod(replica), ".spec.nodeName"));
  }

  /** Waits until a replica has an unbroken run of more lines than these, and returns how many. */
  int awaitWrites(int replica, int before) {
    eventually(Duration.ofMinutes(3), () -> assertThat(lines(replica)).hasSizeGreaterThan(before));
    List<String> lines = lines(replica);
    assertThat(lines)
        .isEqualTo(LongStream.rangeClosed(1, lines.size()).mapToObj(Long::toString).toList());
    return lines.size();
  }

  /** Tells one run of a replica's container from every other. */
  String container(int replica) {
    return Pods.field("pod/" + pod(replica), ".status.containerStatuses[0].containerID");
  }

  private List<String> lines(int replica) {
    return Pods.exec(pod(replica), "cat /data/lines").ok().lines().toList();
  }
}
