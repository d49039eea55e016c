package io.davit.lab.chart;

import static io.davit.lab.chart.Helm.render;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.davit.core.internal.objects.Json;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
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
    "image.repository=, set image.repository"
  })
  void aBadValueIsNamed(String value, String named) {
    assertThat(render("--set=" + value).failed(1)).contains(named);
  }

  private static Map<String, JsonNode> specs(String documents, String kind) throws IOException {
    return new YAMLMapper()
        .readerFor(JsonNode.class).<JsonNode>readValues(documents).readAll().stream()
            .filter(object -> object.path("kind").asText().equals(kind))
            .collect(
                Collectors.toMap(
                    object -> object.at("/metadata/name").asText(), object -> object.path("spec")));
  }
}
