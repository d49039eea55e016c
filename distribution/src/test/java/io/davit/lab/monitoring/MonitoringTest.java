package io.davit.lab.monitoring;

import static io.davit.lab.csi.Pods.AT_DATA;
import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.csi.Pods.exec;
import static io.davit.lab.csi.Pods.field;
import static io.davit.lab.support.Node.NODE1;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.objects.Json;
import io.davit.docs.MetricList;
import io.davit.lab.csi.Pods;
import io.davit.lab.csi.Release;
import io.davit.lab.csi.San;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** One release from its install to its uninstall, with three pods on the first node. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class MonitoringTest {
  private static HeketiStandIn heketi;
  private static Prometheus prometheus;

  @BeforeAll
  static void install() throws IOException {
    heketi = HeketiStandIn.builder().address(Cluster.ADDRESS, 0).realGluster().start();
    Cluster.kubectl("cordon", "node2").ok();
    San.install("local.enabled=true", "audit.enabled=true", "audit.schedule=@yearly");
    inRelease("create", "secret", "generic", "heketi", "--from-literal=key=" + HeketiStandIn.KEY)
        .ok();
    Pods.storageClass(
        "gluster",
        "glusterfs.davit.io",
        "resturl: '%s', secretName: heketi, secretNamespace: %s"
            .formatted(heketi.url(), Release.NAMESPACE));
    Pods.storageClass("images", "local.davit.io", "fsType: ext4");
    Pods.claim("shared", "gluster", "ReadWriteMany", "1Gi", "");
    Pods.claim("small", "images", "ReadWriteOnce", "16Mi", "");
    Pods.claim("disk", "san", "ReadWriteOnce", "32Mi", "");
    prometheus = new Prometheus();
    Pods.run("writer", "shared", "", AT_DATA);
    Pods.run("filler", "small", "", AT_DATA);
    Pods.run("database", "disk", "", AT_DATA);
  }

  @AfterAll
  static void stop() {
    prometheus.close();
    heketi.close();
    Cluster.kubectl("uncordon", "node2").ok();
  }

  @Test
  @Order(1)
  void aScrapeHasEveryMetricOfTheRulesAndTheDashboardAndNothingFires() throws IOException {
    String dashboard = Files.readString(Cluster.CHART.resolve("dashboard.json"));

    eventually(
        () -> {
          assertThat(prometheus.query("davit_mount_up == 1")).hasSize(3);
          assertThat(scraped()).containsAll(MetricList.namesIn(prometheus.rules() + dashboard));
          // With no fallback, which would give a series whatever was scraped.
          assertThat(Json.parse(dashboard).findValuesAsText("expr"))
              .map(query -> query.replace("$__rate_interval", "1m").replace(" or vector(0)", ""))
              .allSatisfy(query -> assertThat(prometheus.query(query)).as(query).isNotEmpty());
        });

    assertThat(scraped())
        .map(MetricList::family)
        .as("what docs/monitoring.md lists")
        .hasSameElementsAs(MetricList.documented());
    assertThat(prometheus.query("ALERTS{alertstate='firing'}")).isEmpty();
  }

  private static List<String> scraped() {
    return prometheus.query("{job=~'davit-.*', __name__!~'up|scrape_.*|ALERTS.*'}").stream()
        .map(labels -> labels.path("__name__").asText())
        .distinct()
        .toList();
  }

  @Test
  @Order(2)
  void aKilledGlusterClientFiresAndARestartedContainerWrites() {
    exec("writer", "echo before >/data/file; sync /data/file").ok();
    List<ProcessHandle> client = NODE1.processes("\\S*/glusterfs .*/globalmount.*");
    assertThat(client).isNotEmpty();

    client.forEach(ProcessHandle::destroyForcibly);

    eventually(
        Duration.ofMinutes(2),
        () -> assertThat(prometheus.firingFor("DavitMountDied")).containsExactly("default/shared"));
    eventually(
        () ->
            assertThat(Cluster.kubectl("events", "--for=pvc/shared", "--types=Warning").ok())
                .contains("writer"));
    assertThat(exec("writer", "cat /data/file").err()).contains("not connected");

    exec("writer", "kill 1");
    eventually(
        () ->
            assertThat(exec("writer", "echo after >>/data/file; cat /data/file").out())
                .isEqualTo("before\nafter\n"));
    String restarts = ".status.containerStatuses[0].restartCount";
    eventually(() -> assertThat(field("pod/writer", restarts)).isEqualTo("1"));
  }

  @Test
  @Order(3)
  void aVolumeIsFilled() {
    assertThat(prometheus.query("ALERTS{alertname='DavitVolumeFull'}")).isEmpty();

    assertThat(exec("filler", "cat /dev/zero >/data/all").err()).contains("No space left");
  }

  @Test
  @Order(4)
  void theCommandNeedsNoOptionsInTheAgentsPod() {
    String pod = Release.agentField(NODE1, "/metadata/name");

    assertThat(inRelease("exec", pod, "--", "davit", "get", "mounts").ok())
        .contains(field("pvc/shared", ".spec.volumeName"));
    assertThat(inRelease("exec", pod, "--", "davit", "plugins").ok())
        .contains("glusterfs", "userspace-iscsi");
    // The node has Gluster's client, and the image does not.
    Shell.Result doctor = inRelease("exec", pod, "--", "davit", "doctor");
    assertThat(doctor.out()).as(doctor.err()).isNotEmpty().doesNotContain("mount.glusterfs");
  }

  @Test
  @Order(5)
  void theScheduledAuditPassesAndFailsOnceAKeyIsWrong() {
    assertThat(audit("first", "Complete")).containsPattern("(?m)^clean: [23] confirmed");

    heketi.rotateKey("another-key");
    try {
      assertThat(audit("second", "Failed")).contains("refused the credentials", "not clean");
      eventually(
          () ->
              assertThat(prometheus.query("ALERTS{alertname='DavitBackEndDown', class='gluster'}"))
                  .hasSize(1));
    } finally {
      heketi.rotateKey(HeketiStandIn.KEY);
    }
  }

  private static String audit(String name, String end) {
    inRelease("create", "job", name, "--from=cronjob/davit-audit").ok();
    eventually(
        () ->
            assertThat(inRelease("get", "job", name, "-o=jsonpath={.status.conditions}").ok())
                .containsAnyOf("Complete", "Failed"));
    String log = inRelease("logs", "job/" + name).ok();
    assertThat(inRelease("get", "job", name, "-o=jsonpath={.status.conditions}").ok())
        .as(log)
        .contains(end);
    return log;
  }

  /** The alert waits a minute, for which the tests since the filling have run. */
  @Test
  @Order(6)
  void theFilledVolumeFires() {
    eventually(
        Duration.ofMinutes(3),
        () -> assertThat(prometheus.firingFor("DavitVolumeFull")).containsExactly("default/small"));
  }

  @Test
  @Order(7)
  void anUninstallWaitsForTheLastPodAndThenNoControllerLeads() {
    assertThat(helm("uninstall davit -n davit-system").failed(1))
        .contains(
            "claim default/shared is used by pod default/writer on node node1",
            "claim default/small is used by pod default/filler on node node1",
            "helm uninstall davit -n davit-system --no-hooks");
    inRelease("get", "daemonset/davit-node", "deployment/davit-controller").ok();

    Cluster.kubectl("delete", "pods,pvc", "--all").ok();
    eventually(() -> assertThat(Cluster.kubectl("get", "pv", "-o=name").ok()).isEmpty());
    helm("uninstall davit -n davit-system").ok();

    eventually(() -> assertThat(prometheus.query("ALERTS{alertname='DavitNoLeader'}")).hasSize(1));
  }

  static Shell.Result helm(String words) {
    return Release.helm((words + " --kubeconfig=" + Cluster.ADMIN_KUBECONFIG).split(" "));
  }

  private static Shell.Result inRelease(String... arguments) {
    return Cluster.kubectl(
        Stream.concat(Stream.of("-n", Release.NAMESPACE), Stream.of(arguments))
            .toArray(String[]::new));
  }
}
