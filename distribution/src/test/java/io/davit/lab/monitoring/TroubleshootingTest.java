package io.davit.lab.monitoring;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.csi.Pods.field;
import static io.davit.lab.monitoring.MonitoringTest.helm;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.csi.Pods;
import io.davit.lab.csi.Release;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;

/** Plants faults, and mends them with the commands of troubleshooting.md and operations.md. */
@TestMethodOrder(MethodOrderer.MethodName.class)
class TroubleshootingTest {
  private static final Path FOLDER = Archive.labState("mending");
  private static final String EXPLAIN = "davit explain CLAIM";
  private static final String TRY_AGAIN = "kubectl -n NAMESPACE annotate pvc";

  private static HeketiStandIn heketi;

  @BeforeAll
  static void start() throws IOException {
    Files.createDirectories(FOLDER);
    heketi = HeketiStandIn.builder().address("0.0.0.0", 0).start();
    Cluster.kubectl("delete", "storageclasses", "--all").ok();
  }

  @BeforeEach
  void install() {
    Release.install("local.enabled=true");
  }

  @AfterAll
  static void stop() {
    heketi.close();
  }

  @AfterEach
  void deleteAll() {
    Cluster.kubectl("delete", "pvc", "--all").ok();
    eventually(() -> assertThat(Cluster.kubectl("get", "pv", "-o=name").ok()).isEmpty());
    Cluster.kubectl("delete", "secrets,storageclasses", "--all").ok();
  }

  @Test
  void aBlockedUninstall() {
    String uninstall = "uninstall davit -n davit-system";
    Pods.storageClass("shared", "local.davit.io", "");
    addClaim("data", "16Mi");
    Pods.run("web", "data", "", Pods.AT_DATA);

    String refusal = helm(uninstall).failed(1);
    System.out.println(refusal);
    assertThat(refusal).contains("claim default/data is used by pod default/web");
    helm(refusal.replaceFirst("(?s).*helm (rollback \\S+ -n \\S+ \\d+).*", "$1")).ok();
    Release.upgradeWithItsValues();

    helm(uninstall).failed(1);
    Cluster.kubectl("delete", "pod/web", "pvc/data").ok();
    eventually(() -> assertThat(Cluster.kubectl("get", "pv", "-o=name").ok()).isEmpty());
    helm(uninstall).ok();

    String ours = "--selector=app.kubernetes.io/instance=davit";
    String kinds = "daemonsets,clusterroles,services";
    assertThat(Cluster.kubectl("get", kinds, "-A", ours, "-o=name").ok()).isEmpty();
    assertThat(Cluster.kubectl("get", "jobs", "-A").ok()).doesNotContain("uninstall-check");
  }

  @Test
  void aWrongKey() throws IOException {
    addGlusterClass(url(Cluster.ADDRESS), "old-key", "wrong");
    addClaim("data", "1Gi");
    awaitEvent("data", "refused the credentials");

    assertThat(type(EXPLAIN).ok()).contains("refused the credentials", "Secret default/old-key");
    assertThat(type("davit doctor").out()).contains("refused the credentials");
    assertThat(type("kubectl get storageclass CLASS -o jsonpath").ok()).contains("old-key");
    type("kubectl -n NAMESPACE patch secret NAME -p '", "NAME ", "old-key ").ok();

    awaitBound("data");
  }

  @Test
  void aServerWithANewAddress() throws IOException {
    String old = url("10.99.0.7");
    Shell.bash("ip address add 10.99.0.7/32 dev lo");
    addGlusterClass(old, "admin-key", HeketiStandIn.KEY);
    addClaim("older", "1Gi");
    awaitBound("older");
    // The server goes away in the middle of a job, so Davit cannot know what it has made.
    heketi.jobs().hold();
    addClaim("data", "1Gi");
    eventually(() -> assertThat(heketi.jobs().inFlight()).isOne());
    Shell.bash("ip address del 10.99.0.7/32 dev lo; ip route add unreachable 10.99.0.7");
    heketi.jobs().release();
    awaitEvent("data", "ProvisioningFailed");
    assertThat(type(EXPLAIN).ok()).contains("provisioning: failing");

    replaceClass(old, url(Cluster.ADDRESS));
    type("davit set volumes", "OLD-HOST=NEW-HOST", "10.99.0.7=" + Cluster.ADDRESS + " --apply")
        .ok();
    awaitEvent("data", "ProvisioningCleanupFailed");
    String intent = "davit-intent-pvc-" + field("pvc/data", ".metadata.uid");
    assertThat(type("kubectl -n davit-system get configmaps").ok()).contains(intent);
    type("kubectl -n davit-system delete configmap", "NAME", intent).ok();
    type(TRY_AGAIN).ok();

    awaitBound("data");
    assertThat(type("davit audit --cluster").ok()).contains("clean: 2 confirmed");
  }

  @Test
  void aFullPool() throws IOException {
    Cluster.apply(
        Pods.yaml(
            """
            {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: shared},
             provisioner: local.davit.io, reclaimPolicy: Retain, parameters: {overcommit: "1"},
             allowedTopologies: [{matchLabelExpressions: [{key: topology.davit.io/node, values: [node1]}]}]}
            """));
    addClaim("older", "15Gi");
    awaitBound("older");
    String released = field("pvc/older", ".spec.volumeName");
    Cluster.kubectl("delete", "pvc/older").ok();
    addClaim("data", "10Gi");
    awaitEvent("data", "10Gi");

    assertThat(type(EXPLAIN).ok())
        .contains("no room", "has promised 15Gi", "take room: " + released);
    assertThat(type("davit get pools").ok()).contains("15Gi", "overcommit leaves");
    assertThat(type("kubectl get pv VOLUME", "VOLUME", released).ok()).contains("default/older");
    type("kubectl patch pv VOLUME", "VOLUME", released).ok();

    awaitBound("data");
    type("kubectl patch pv VOLUME", "VOLUME", field("pvc/data", ".spec.volumeName")).ok();
  }

  @Test
  void aClaimThatWasDeletedByMistake() throws IOException {
    Pods.storageClass("shared", "local.davit.io", "");
    addClaim("data", "16Mi");
    Pods.run("web", "data", "", Pods.AT_DATA);
    Pods.exec("web", "echo kept >/data/file").ok();
    String volume = field("pvc/data", ".spec.volumeName");
    String retain = "--patch={\"spec\": {\"persistentVolumeReclaimPolicy\": \"Retain\"}}";
    Cluster.kubectl("patch", "pv", volume, retain).ok();
    Cluster.kubectl("delete", "pod/web", "pvc/data").ok();
    eventually(() -> assertThat(field("pv/" + volume, ".status.phase")).isEqualTo("Released"));

    type("kubectl patch pv VOLUME -p '{\"spec\": {\"claimRef", "VOLUME", volume).ok();
    addClaim("data", "16Mi");

    Pods.run("web", "data", "", Pods.AT_DATA);
    assertThat(Pods.exec("web", "cat /data/file").ok()).isEqualTo("kept\n");
    Cluster.kubectl("delete", "pod/web").ok();
    type("kubectl patch pv VOLUME", "VOLUME", volume).ok();
  }

  /** Heketi answers on every address of the lab's network namespace. */
  private static String url(String host) {
    return "http://" + host + ":" + heketi.url().replaceFirst(".*:", "");
  }

  private static void replaceClass(String from, String to) throws IOException {
    type("kubectl get storageclass CLASS -o yaml").ok();
    Path file = FOLDER.resolve("class.yaml");
    Files.writeString(file, Files.readString(file).replace(from, to));
    type("kubectl replace").ok();
  }

  private static Shell.Result type(String start) throws IOException {
    return type(start, "", "");
  }

  /** Runs the pages' first command that starts so, with its placeholders filled in. */
  private static Shell.Result type(String start, String placeholder, String value)
      throws IOException {
    String page =
        Files.readString(Archive.ROOT.resolve("docs/troubleshooting.md"))
            + Files.readString(Archive.ROOT.resolve("docs/operations.md"));
    assertThat(page).contains(start);
    String command = page.substring(page.indexOf(start)).split("[`\n]", 2)[0];
    Map<String, String> words =
        Map.of(
            "NAMESPACE", "default",
            "CLAIM", "data",
            "CLASS", "shared",
            "THE-RIGHT-KEY", HeketiStandIn.KEY);
    for (Map.Entry<String, String> word : words.entrySet()) {
      command = command.replace(word.getKey(), word.getValue());
    }
    String setUp =
        """
        kubectl() { %s/lab/servers/control-plane.sh kubectl "$@"; }
        export PATH=%s/bin:$PATH KUBECONFIG=%s; cd %s
        """
            .formatted(Archive.ROOT, Archive.FOLDER, Cluster.ADMIN_KUBECONFIG, FOLDER);
    Shell.Result result =
        Shell.run(List.of("bash", "-ec", setUp + command.replace(placeholder, value)), "");
    System.out.println("$ " + command + "\n" + result.out() + result.err());
    return result;
  }

  /** Each test has a Secret of its own, since the controller remembers one for a while. */
  private static void addGlusterClass(String url, String secret, String key) {
    Cluster.kubectl("create", "secret", "generic", secret, "--from-literal=key=" + key).ok();
    Pods.storageClass(
        "shared",
        "glusterfs.davit.io",
        "resturl: '%s', secretName: %s, secretNamespace: default".formatted(url, secret));
  }

  private static void addClaim(String name, String size) {
    Pods.claim(name, "shared", "ReadWriteOnce", size, "");
  }

  private static void awaitEvent(String claim, String text) {
    String about = "--field-selector=involvedObject.uid=" + field("pvc/" + claim, ".metadata.uid");
    eventually(() -> assertThat(Cluster.kubectl("get", "events", about).ok()).contains(text));
  }

  private static void awaitBound(String claim) {
    eventually(() -> assertThat(field("pvc/" + claim, ".status.phase")).isEqualTo("Bound"));
  }
}
