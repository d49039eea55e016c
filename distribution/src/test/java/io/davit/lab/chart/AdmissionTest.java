package io.davit.lab.chart;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.Json;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.AbstractStringAssert;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The installed chart, on an API server that limits the system priority classes as GKE's does. */
class AdmissionTest {
  private static final String CONTROLLER = "deployment/davit-controller";
  private static final String AGENT = "daemonset/davit-node";
  private static final AtomicInteger NAMESPACES = new AtomicInteger();

  private final String namespace = "davit-" + NAMESPACES.incrementAndGet();

  @BeforeAll
  static void addANodeForTheAgent() {
    Cluster.apply(
        "apiVersion: v1\nkind: Node\nmetadata: {name: node1, labels: {kubernetes.io/os: linux}}");
  }

  @BeforeAll
  static void serveTheApiGroupByWhichTheChartKnowsGke() {
    Cluster.apply(
        """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: managedcertificates.networking.gke.io}
        spec:
          group: networking.gke.io
          scope: Namespaced
          names: {plural: managedcertificates, kind: ManagedCertificate}
          versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
        """);
    soon(() -> assertThat(Cluster.kubectl("api-versions").ok()).contains("networking.gke.io/v1"));
  }

  @BeforeEach
  void makeNamespace() {
    kubectl("create", "namespace", namespace);
  }

  /** No kubelet would run the check that comes before an uninstall. */
  @AfterEach
  void uninstall() {
    Helm.run("uninstall", "davit", "-n", namespace, "--no-hooks").ok();
  }

  @Test
  void gkeAdmitsBothPodsOnlyWithTheQuota() {
    install("--set=priorityQuota.enabled=false").ok();
    soon(() -> assertThat(kubectl("get", "events")).contains("insufficient quota"));
    assertThatPods().isEmpty();
    uninstall();

    install("--set=local.enabled=true").ok();

    soon(() -> assertThatPods().contains("davit-controller-", "davit-node-"));
  }

  @Test
  void allButTheAgentMeetPodSecuritysRestrictedLevel() {
    kubectl("label", "namespace", namespace, "pod-security.kubernetes.io/enforce=restricted");

    install("--set=local.enabled=true,audit.enabled=true,controller.replicas=2").ok();
    kubectl("create", "job", "davit-audit", "--from=cronjob/davit-audit");
    Cluster.apply(Helm.run("get", "hooks", "davit", "-n", namespace).ok());

    soon(
        () ->
            assertThatPods()
                .contains("davit-controller-", "davit-audit-", "davit-uninstall-check-"));
    assertThat(kubectl("get", "poddisruptionbudgets")).contains("davit-controller");
    soon(() -> assertThat(kubectl("get", "events")).contains("violates PodSecurity"));
    assertThatPods().doesNotContain("davit-node-");
  }

  @Test
  void release010UpgradesWithItsOwnValues() {
    Helm.install(Helm.RELEASED_CHART, namespace, "--set=local.enabled=true,node.port=9999").ok();
    soon(() -> assertThat(kubectl("get", "events")).contains("insufficient quota"));

    install("--reuse-values").ok();

    soon(() -> assertThatPods().contains("davit-controller-", "davit-node-"));
    assertThat(pod(AGENT).toString())
        .contains("--http=:9999", "--node-calls", "--davit-namespace=" + namespace);
    assertThat(pod(CONTROLLER).toString())
        .contains("--node-calls")
        .doesNotContain("hostPath", "SYS_ADMIN");
    assertThat(kubectl("get", "services")).contains("davit-node-metrics", "9999/TCP");
    String agent = "--as=system:serviceaccount:" + namespace + ":davit-node";
    assertThat(
            kubectl("auth", "can-i", "--list", agent)
                .lines()
                .map(line -> line.replaceAll(" +", " ")))
        .filteredOn(line -> line.matches("(nodecalls|secrets|persistentvolumes|configmaps).*"))
        .containsExactlyInAnyOrder(
            "persistentvolumes [] [] [get list]",
            "nodecalls.davit.io [] [] [list watch]",
            "nodecalls.davit.io/status [] [] [patch]");
    assertThat(kubectl("get", "flowschemas").contains("davit-leader-election"))
        .isEqualTo(
            kubectl("api-versions").lines().anyMatch("flowcontrol.apiserver.k8s.io/v1"::equals));
  }

  @Test
  void theOpenShiftStandInAdmitsEachPodWithTheLeastThatItNeeds() {
    Cluster.apply(OpenShiftStandIn.API);
    try {
      soon(() -> assertThat(kubectl("api-versions")).contains("security.openshift.io/v1"));
      install("--set=openShift.enabled=false").ok();
      assertThat(OpenShiftStandIn.violations("restricted-v2", pod(CONTROLLER)))
          .containsExactly("runAsUser");
      assertThat(OpenShiftStandIn.admit(namespace, pod(AGENT))).isEmpty();

      assertControllerGets("restricted-v2", "extraPlugins.volume.configMap.name=jars");
      soon(() -> assertThat(OpenShiftStandIn.admit(namespace, pod(AGENT))).contains("privileged"));
      assertControllerGets("hostnetwork-v2", "controller.hostNetwork=true");
      assertControllerGets("restricted-v2", "local.enabled=true");
      assertControllerGets("privileged", "extraPlugins.volume.hostPath.path=/opt/jars");
      assertThat(pod(CONTROLLER).findValue("seLinuxOptions")).hasToString("{\"type\":\"spc_t\"}");
    } finally {
      kubectl("delete", "crd", "securitycontextconstraints.security.openshift.io");
      soon(() -> assertThat(kubectl("api-versions")).doesNotContain("security.openshift.io"));
    }
  }

  private void assertControllerGets(String constraint, String value) {
    install("--reset-values", "--set=" + value).ok();
    JsonNode controller = pod(CONTROLLER);
    soon(() -> assertThat(OpenShiftStandIn.admit(namespace, controller)).contains(constraint));
    assertThat(OpenShiftStandIn.mayUse(namespace, "davit-controller", "privileged"))
        .isEqualTo(constraint.equals("privileged"));
  }

  @Test
  void onlyTheControllersLeaseHasTheLeaderElectionPriority() {
    install("--set=flowSchema.enabled=true").ok();
    String level =
        kubectl("get", "prioritylevelconfiguration/leader-election", "-o=jsonpath={.metadata.uid}");
    String account = Cluster.kubeconfigFor(namespace, "davit-controller").toString();

    // The API server names in a header the priority level that has served a request.
    soon(() -> assertThat(headers(account, "lease/davit-controller")).contains(level));
    assertThat(headers(account, "configmaps"))
        .containsIgnoringCase("PriorityLevel-UID")
        .doesNotContain(level);
  }

  private static String headers(String kubeconfig, String object) {
    return Cluster.kubectl("--kubeconfig", kubeconfig, "-v=8", "get", object).err();
  }

  @Test
  void aDriversFixedFieldIsRefusedBeforeAnythingChanges() {
    String driver = "--set=extraPlugins.drivers.mine.attachRequired=false";
    String[] upgrade = {
      driver,
      "--set=extraPlugins.drivers.mine.volumeLifecycleModes={Persistent,Ephemeral}",
      "--set=node.port=9999"
    };
    install(driver).ok();

    assertThat(install(upgrade).failed(1))
        .contains("volumeLifecycleModes", "kubectl delete csidriver mine");
    assertThat(pod(AGENT).toString()).doesNotContain("9999");

    kubectl("delete", "csidriver", "mine");
    install(upgrade).ok();
    assertThat(kubectl("get", "csidriver", "mine")).contains("Ephemeral");
  }

  @Test
  void nobodyIsToldToDeleteAnothersDriver() {
    Cluster.apply(
        "apiVersion: storage.k8s.io/v1\nkind: CSIDriver\nmetadata: {name: theirs}\nspec: {}");
    install().ok();

    assertThat(install("--set=extraPlugins.drivers.theirs.attachRequired=false").failed(1))
        .contains("invalid ownership metadata")
        .doesNotContain("kubectl delete");
  }

  private Shell.Result install(String... arguments) {
    return Helm.install(Cluster.CHART, namespace, arguments);
  }

  private AbstractStringAssert<?> assertThatPods() {
    return assertThat(kubectl("get", "pods", "-o=name"));
  }

  private JsonNode pod(String workload) {
    return Json.parse(kubectl("get", workload, "-o=json")).at("/spec/template/spec");
  }

  private String kubectl(String... arguments) {
    List<String> words = new ArrayList<>(List.of("-n", namespace));
    words.addAll(List.of(arguments));
    return Cluster.kubectl(words.toArray(String[]::new)).ok();
  }

  private static void soon(ThrowingRunnable assertion) {
    await().atMost(Duration.ofMinutes(3)).untilAsserted(assertion);
  }
}
