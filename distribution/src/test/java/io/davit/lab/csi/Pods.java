package io.davit.lab.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.time.Duration;
import org.awaitility.core.ConditionTimeoutException;
import org.awaitility.core.ThrowingRunnable;

/** Claims and pods in the namespace "default". */
public final class Pods {
  public static final String AT_DATA = "volumeMounts: [{name: data, mountPath: /data}]";

  private Pods() {}

  public static void storageClass(String name, String provisioner, String parameters) {
    Cluster.apply(
        """
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s},
         provisioner: %s, allowVolumeExpansion: true, parameters: {%s}}
        """
            .formatted(name, provisioner, parameters)
            .transform(Pods::yaml));
  }

  public static void claim(String name, String className, String mode, String size, String more) {
    Cluster.apply(
        """
        {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s},
         spec: {storageClassName: "%s", accessModes: [%s], resources: {requests: {storage: %s}}, %s}}
        """
            .formatted(name, className, mode, size, more)
            .transform(Pods::yaml));
  }

  /** Starts a pod that waits, and returns once it runs. */
  public static void run(String name, String claim, String securityContext, String use) {
    Cluster.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: %s}
        spec:
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: 1
          securityContext: {%s}
          containers: [{name: main, image: "lab.local/busybox:1", imagePullPolicy: Never, %s}]
          volumes: [{name: data, persistentVolumeClaim: {claimName: %s}}]
        """
            .formatted(name, securityContext, use, claim));
    eventually(() -> assertThat(field("pod/" + name, ".status.phase")).isEqualTo("Running"));
  }

  public static Shell.Result exec(String pod, String script) {
    return Cluster.kubectl("exec", pod, "--", "sh", "-ec", script);
  }

  public static String field(String object, String path) {
    return Cluster.kubectl("get", object, "-o", "jsonpath={" + path + "}").ok();
  }

  /** Waits for an assertion, and on failure says what the cluster has to say. */
  public static void eventually(ThrowingRunnable assertion) {
    eventually(Duration.ofSeconds(90), assertion);
  }

  public static void eventually(Duration limit, ThrowingRunnable assertion) {
    try {
      await().atMost(limit).pollInterval(Duration.ofMillis(500)).untilAsserted(assertion);
    } catch (ConditionTimeoutException e) {
      throw new AssertionError(e.getMessage() + "\n" + report(), e);
    }
  }

  public static String report() {
    return Cluster.kubectl("get", "pods,pvc,pv", "-A").out()
        + Cluster.kubectl(
                "get", "events", "-A", "--field-selector=type=Warning,reason!=MissingClusterDNS")
            .out();
  }

  /** kubectl would take text that starts with a brace for JSON. */
  public static String yaml(String flowMapping) {
    return "---\n" + flowMapping;
  }
}
