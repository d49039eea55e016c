package io.davit.lab.systemd;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.readiness.Readiness;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.awaitility.core.ConditionTimeoutException;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Timeout;

/**
 * The chart's agent runs on the node. The controller runs outside under the chart's account, which
 * spares the emulated processor. After each test, nothing may be left on the node.
 */
@Timeout(value = 1, unit = TimeUnit.HOURS)
abstract class NodeCase {
  static final String NAMESPACE = "davit-system";

  private static final String LEFT_ON_NODE =
      """
      shopt -s nullglob
      printf '%s\\n' /sys/class/iscsi_session/* /sys/block/{sd,dm-}* /etc/iscsi/nodes/* /srv/pool/* \\
        /sys/kernel/config/target/iscsi/iqn.* /etc/systemd/system/{,*/}davit-*
      grep -E 'kubernetes.io[~/]csi|cifs|glusterfs' /proc/mounts || true
      pgrep --list-full --exact glusterfs || true
      systemctl list-units --all --plain --no-legend 'run-*.scope' 'davit-*'
      """;

  private static Shell.Running controller;

  @BeforeAll
  static void install() {
    Machine.bash("mkdir -p %1$s; touch %1$s/.davit-pool".formatted(Manifests.LIO_POOL));
    Cluster.apply("apiVersion: v1\nkind: Namespace\nmetadata: {name: " + NAMESPACE + "}");
    Cluster.apply(
        Cluster.renderChart(
            NAMESPACE,
            "--no-hooks",
            "--set=image.tag=lab,image.pullPolicy=Never,apiServer.host=10.78.0.1",
            "--set=controller.replicas=0,controller.writeSecrets=true"));
    String kubeconfig = Cluster.kubeconfigFor(NAMESPACE, "davit-controller").toString();
    controller =
        new Archive(Archive.labState("controller-home"))
            .start("controller", "--no-local", "--kubeconfig", kubeconfig);
  }

  @AfterEach
  void deletingLeavesNothing() {
    Cluster.kubectl("delete", "pods,pvc", "--all", "--wait=false").ok();
    eventually(
        () ->
            assertThat(Cluster.kubectl("get", "pods,pvc,pv,volumeattachments", "-o", "name").ok())
                .isEmpty());
    eventually(() -> assertThat(Machine.bash(LEFT_ON_NODE)).as("left on the node").isEmpty());
    assertThat(Archive.labState("tgt/pool")).isDirectoryNotContaining("glob:**.img");
    Cluster.kubectl("delete", "storageclasses", "--all").ok();
  }

  @AfterAll
  static void keepLogs() throws IOException {
    controller.process().destroy();
    Files.writeString(
        Archive.labState("controller.log"),
        controller.finish().err(),
        StandardOpenOption.CREATE,
        StandardOpenOption.APPEND);
    Files.writeString(
        Archive.labState("journal.log"),
        Machine.bash(
            "journalctl --merge; find /var/log/pods -name '*.log' -exec tail -v -n +1 {} +"));
  }

  static void awaitAgent() {
    eventually(
        () ->
            assertThat(Cluster.CLIENT.pods().inNamespace(NAMESPACE).list().getItems())
                .singleElement()
                .matches(Readiness::isPodReady, "ready"));
  }

  /** Runs a command of a script in {@code lab/servers}. */
  static String server(String script, String arguments) {
    return Shell.bash("'" + Archive.ROOT.resolve("lab/servers/" + script) + "' " + arguments);
  }

  /** Waits long enough for an emulated machine on a busy one, and then shows the warnings. */
  static void eventually(ThrowingRunnable assertion) {
    try {
      await()
          .atMost(Duration.ofMinutes(9))
          .ignoreExceptionsInstanceOf(KubernetesClientException.class)
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofSeconds(2))
          .untilAsserted(assertion);
    } catch (ConditionTimeoutException e) {
      String warnings =
          Cluster.kubectl("get", "events", "-A", "--field-selector=type=Warning").out();
      throw new AssertionError(e.getMessage() + "\n" + warnings, e);
    }
  }
}
