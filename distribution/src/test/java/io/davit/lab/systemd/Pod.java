package io.davit.lab.systemd;

import static io.davit.lab.systemd.NodeCase.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import io.davit.lab.support.Cluster;
import io.fabric8.kubernetes.api.model.ContainerStatus;
import io.fabric8.kubernetes.client.dsl.PodResource;

/**
 * A pod that holds its claim open, which has the same name. It flushes a line to it every second,
 * and its container ends if that fails.
 */
record Pod(String name) {
  static final int FS_GROUP = 5000;

  /** Makes a claim, and a pod that writes to /data/lines as a user who is not root. */
  static Pod start(String name, String className, String mode, String size) {
    Cluster.apply(Manifests.claim(name, className, mode, size));
    return start(name, 1001, "/data/lines", "volumeMounts: [{name: data, mountPath: /data}]");
  }

  /** Makes a raw claim, and a pod that writes to it as /dev/data. */
  static Pod startRaw(String name, String className, String size) {
    Cluster.apply(Manifests.claim(name, className, "ReadWriteOnce", size, "Block"));
    return start(name, 0, "/dev/data", "volumeDevices: [{name: data, devicePath: /dev/data}]");
  }

  private static Pod start(String name, int user, String file, String use) {
    NodeCase.awaitAgent();
    Cluster.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: %1$s}
        spec:
          hostNetwork: true
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: 1
          securityContext: {runAsUser: %2$d, runAsGroup: %2$d, fsGroup: %3$d}
          containers:
            - name: main
              image: lab.local/busybox:1
              imagePullPolicy: Never
              command: [sh, -c, 'exec 3>%4$s; while echo line | dd conv=fsync status=none >&3; do echo written; sleep 1; done']
              %5$s
          volumes: [{name: data, persistentVolumeClaim: {claimName: %1$s}}]
        """
            .formatted(name, user, FS_GROUP, file, use));
    Pod pod = new Pod(name);
    pod.awaitWrites(0);
    return pod;
  }

  /** Waits for further writes, by a container that has been restarted this often. */
  void awaitWrites(int restarts) {
    eventually(() -> assertThat(restarts()).isGreaterThanOrEqualTo(restarts));
    eventually(() -> assertThat(writes()).isPositive());
    long before = writes();
    eventually(() -> assertThat(writes()).isGreaterThan(before + 1));
    assertThat(restarts()).as("restarts of " + name).isEqualTo(restarts);
  }

  /** Runs a script that must succeed, and returns its output without the final newline. */
  String exec(String script) {
    return Cluster.kubectl("exec", name, "--", "sh", "-ec", script).ok().strip();
  }

  /** Adds a file, and waits until kubelet's figure for the claim is within 5% of what du counts. */
  void awaitTrueUsage() {
    String fill = "dd if=/dev/zero of=/data/file bs=1M count=8 conv=fsync; du -sk /data | cut -f 1";
    double counted = Long.parseLong(exec(fill)) * 1024.0;
    assertThat(counted).isGreaterThanOrEqualTo(8 << 20);
    eventually(
        () ->
            assertThat(Cluster.usedBytesOf(name, "guest")).isCloseTo(counted, withinPercentage(5)));
  }

  /** Returns the claim's line of the container's mount table. */
  String mount() {
    return exec("grep ' /data ' /proc/mounts");
  }

  /** Asks for a larger claim, and waits until the node has grown it too. */
  void grow(String size) {
    String claim = "pvc/" + name;
    Cluster.kubectl("patch", claim, "-p", "spec: {resources: {requests: {storage: " + size + "}}}")
        .ok();
    eventually(
        () ->
            assertThat(Cluster.kubectl("get", claim, "-o=jsonpath={.status.capacity.storage}").ok())
                .isEqualTo(size));
  }

  private long writes() {
    PodResource pod = resource();
    return pod.isReady() ? pod.getLog().lines().filter("written"::equals).count() : 0;
  }

  private int restarts() {
    return resource().get().getStatus().getContainerStatuses().stream()
        .mapToInt(ContainerStatus::getRestartCount)
        .sum();
  }

  private PodResource resource() {
    return Cluster.CLIENT.pods().inNamespace("default").withName(name);
  }
}
