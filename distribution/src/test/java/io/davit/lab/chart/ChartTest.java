package io.davit.lab.chart;

import static io.davit.lab.chart.Helm.render;
import static io.davit.lab.chart.Helm.specs;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.Json;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the chart renders, and what it refuses. */
class ChartTest {
  @Test
  void passesLint() {
    Helm.run("lint", "--strict", Cluster.CHART.toString(), Helm.IMAGE).ok();
  }

  @Test
  void aReleasesNameIsMadeFitForAService() throws IOException {
    assertThat(specs(render("--set=nameOverride=1st").ok(), "Service"))
        .containsOnlyKeys("davit-1st-controller-metrics", "davit-1st-node-metrics");
  }

  @Test
  void eachCsiDriverIsWhatItsPluginDeclares(@TempDir Path home) throws IOException {
    Map<String, JsonNode> declared = new TreeMap<>();
    Archive davit = new Archive(home);
    for (JsonNode plugin :
        Json.parse("{\"all\":" + davit.run("plugins", "-o", "json").ok() + "}").path("all")) {
      declared.putAll(
          specs(
              davit.run("plugins", "describe", plugin.path("id").asText(), "-o", "csidriver").ok(),
              "CSIDriver"));
    }
    assertThat(specs(render("--set=local.enabled=true").ok(), "CSIDriver"))
        .hasSize(4)
        .isEqualTo(declared);
    assertThat(
            specs(render("--set=extraPlugins.drivers.mine.attachRequired=false").ok(), "CSIDriver"))
        .containsKey("mine")
        .doesNotContainKey("local.davit.io");
  }

  @Test
  void theAgentRunsOnEveryNodeAndTheControllerIsNotRoot() throws IOException {
    String rendered = render().ok();
    JsonNode agent = specs(rendered, "DaemonSet").get("davit-node").at("/template/spec");
    assertThat(agent.path("priorityClassName").asText()).isEqualTo("system-node-critical");
    assertThat(agent.path("tolerations")).hasToString("[{\"operator\":\"Exists\"}]");
    assertThat(agent.at("/containers/0/args"))
        .map(JsonNode::asText)
        .contains("--host-process=1", "--no-local");
    JsonNode controller =
        specs(rendered, "Deployment").get("davit-controller").at("/template/spec");
    assertThat(controller.at("/containers/0/securityContext/runAsNonRoot").asBoolean()).isTrue();
    assertThat(controller.toString()).doesNotContain("hostPath", "hostNetwork");
  }

  @Test
  void bothKnowTheRootsOfLocalAndOnlyTheAgentSeesThem() throws IOException {
    String rendered = render("--set=local.enabled=true,local.roots={/mnt/disks}").ok();

    JsonNode agent = specs(rendered, "DaemonSet").get("davit-node").at("/template/spec");
    assertThat(agent.at("/containers/0/args"))
        .map(JsonNode::asText)
        .contains("--local-root=/mnt/disks");
    assertThat(agent.at("/containers/0/volumeMounts").findValuesAsText("mountPath"))
        .contains("/mnt/disks");
    assertThat(agent.path("volumes").findValuesAsText("path")).contains("/mnt/disks");
    assertThat(specs(rendered, "Deployment").toString())
        .contains("--local-root=/mnt/disks")
        .doesNotContain("hostPath");
  }

  @Test
  void onlySeveralReplicasGetADisruptionBudget() throws IOException {
    assertThat(specs(render().ok(), "PodDisruptionBudget")).isEmpty();
    String without = "--set=controller.replicas=2,controller.disruptionBudget.enabled=false";
    assertThat(specs(render(without).ok(), "PodDisruptionBudget")).isEmpty();
    String rendered = render("--set=controller.replicas=2", "--kube-version=1.26.0").ok();

    JsonNode budget = specs(rendered, "PodDisruptionBudget").get("davit-controller");
    assertThat(budget.path("maxUnavailable").asInt()).isOne();
    assertThat(budget.has("unhealthyPodEvictionPolicy")).as("unknown to 1.26").isFalse();
    assertThat(budget.path("selector"))
        .isEqualTo(specs(rendered, "Deployment").get("davit-controller").path("selector"));
  }

  @Test
  void aJobReachesWhatTheControllerReachesAndMayShareItsNode() throws IOException {
    String rendered =
        render(
                "--set=audit.enabled=true,controller.hostNetwork=true,barredRanges={10.0.0.0/8}",
                "--set-json=controller.affinity={\"nodeAffinity\":{},\"podAntiAffinity\":{}}")
            .ok();

    assertThat(specs(rendered, "Deployment").toString()).contains("podAntiAffinity");
    assertThat(Stream.of("CronJob", "Job"))
        .allSatisfy(
            kind ->
                assertThat(specs(rendered, kind).toString())
                    .contains("\"hostNetwork\":true", "nodeAffinity", "10.0.0.0/8")
                    .doesNotContain("podAntiAffinity", "priorityClassName"));
  }

  /**
   * {@code helm upgrade --reuse-values} puts the old chart's defaults in place of the new one's.
   */
  @Test
  void theValuesOfRelease010GiveTheSameObjects(@TempDir Path copy) throws IOException {
    Shell.run("cp", "-rT", Cluster.CHART.toString(), copy.toString()).ok();
    Files.copy(
        Helm.RELEASED_CHART.resolve("values.yaml"), copy.resolve("values.yaml"), REPLACE_EXISTING);
    String all =
        "--set=controller.replicas=2,audit.enabled=true,monitoring.rules.enabled=true,"
            + "monitoring.podMonitor.enabled=true,monitoring.dashboard.enabled=true";

    assertThat(Helm.run("template", "davit", copy.toString(), Helm.IMAGE, all).ok())
        .contains("PrometheusRule", "PodMonitor", "grafana_dashboard", "CronJob")
        .isEqualTo(render(all).ok());
  }

  @ParameterizedTest
  @CsvSource({
    "1.25.3, v1beta2",
    "1.26.0, v1beta3",
    "v1.28.15-gke.100, v1beta3",
    "v1.29.0-eks-1, v1",
    "1.34.3, v1"
  })
  void theFlowSchemaHasTheNewestVersionThatTheClusterServes(String cluster, String version) {
    assertThat(render("--set=flowSchema.enabled=true", "--kube-version=" + cluster).ok().lines())
        .contains("apiVersion: flowcontrol.apiserver.k8s.io/" + version);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --kube-version=1.34.3 |
          --api-versions=flowcontrol.apiserver.k8s.io/v1beta3/FlowSchema --kube-version=1.28.0 |
          --api-versions=flowcontrol.apiserver.k8s.io/v1/FlowSchema | FlowSchema
          --api-versions=flowcontrol.apiserver.k8s.io/v1/FlowSchema --set=flowSchema.enabled=false |
          --kube-version=v1.33.5-gke.100 | ResourceQuota
          --api-versions=networking.gke.io/v1 | ResourceQuota
          --api-versions=networking.gke.io/v1 --namespace=kube-system |
          --api-versions=networking.gke.io/v1 --set=priorityQuota.enabled=false |
          --api-versions=networking.gke.io/v1 --set=node.priorityClassName=,controller.priorityClassName=high |
          --set=priorityQuota.enabled=true | ResourceQuota
          --api-versions=security.openshift.io/v1 | securitycontextconstraints
          --set=openShift.enabled=true | securitycontextconstraints
          """)
  void aPlatformsObjectsAreMadeOnlyThereOrOnRequest(String arguments, String expected) {
    String rendered = render(arguments.split(" ")).ok();

    assertThat(
            Stream.of("FlowSchema", "ResourceQuota", "securitycontextconstraints")
                .filter(rendered::contains))
        .containsExactlyElementsOf(Stream.ofNullable(expected).toList());
  }

  @ParameterizedTest
  @CsvSource({
    "node.hostProces=7, hostProces",
    "node.hostProcess=0, hostProcess",
    "node.home=relative, home",
    "local.roots={disks}, roots",
    "local.roots={/mnt/../etc}, roots",
    "logFormat=xml, logFormat",
    "openShift.enabled=yes, openShift",
    "audit.schedule=daily, schedule",
    "'audit.enabled=true,controller.enabled=false', needs controller.enabled",
    "monitoring.rules.poolFullPercent=900, poolFullPercent",
    "'monitoring.rules.enabled=true,monitoring.rules.disabled={PoolFull}', no alert PoolFull",
    "image.repository=, set image.repository"
  })
  void aBadValueIsNamed(String value, String named) {
    assertThat(render("--set=" + value).failed(1)).contains(named);
  }
}
