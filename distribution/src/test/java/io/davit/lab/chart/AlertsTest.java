package io.davit.lab.chart;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.davit.core.internal.objects.Json;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The chart's alerts and the dashboard's queries, under Prometheus's own promtool. */
class AlertsTest {
  private static final Path CASES = Archive.ROOT.resolve("distribution/src/test/helm/alerts.yaml");

  private static JsonNode rules;

  @TempDir private Path folder;

  @BeforeAll
  static void render() throws IOException {
    rules = rules();
  }

  @Test
  void eachFiresAndStaysQuietAsItsCasesSay() throws IOException {
    Files.writeString(folder.resolve("rules.yaml"), rules.toString());
    Path cases = Files.copy(CASES, folder.resolve("cases.yaml"));

    Shell.run("promtool", "test", "rules", cases.toString()).ok();

    List<JsonNode> checks = new YAMLMapper().readTree(cases.toFile()).findParents("alertname");
    for (boolean quiet : List.of(true, false)) {
      assertThat(checks)
          .filteredOn(check -> check.path("exp_alerts").isEmpty() == quiet)
          .map(check -> check.path("alertname").asText())
          .as(quiet ? "seen to stay quiet" : "seen to fire")
          .hasSameElementsAs(rules.findValuesAsText("alert"));
    }
  }

  @Test
  void valuesSetTheLimitsAndTheLinksAndLeaveAlertsOut() throws IOException {
    JsonNode changed =
        rules(
            "docsUrl=https://wiki.example.test/davit/",
            "volumeFullPercent=71",
            "poolFullPercent=72",
            "intentStuckMinutes=73",
            "disabled={DavitPathsLost}");

    assertThat(changed.findValuesAsText("runbook_url"))
        .allMatch(link -> link.startsWith("https://wiki.example.test/davit/troubleshooting.md#"));
    assertThat(changed.findParents("alert"))
        .map(rule -> rule.path("alert").asText() + rule.path("expr").asText())
        .anyMatch(rule -> rule.matches("(?s)DavitVolumeFull.*>= 71"))
        .anyMatch(rule -> rule.matches("(?s)DavitPoolFull.*>= 72"))
        .anyMatch(rule -> rule.matches("(?s)DavitIntentStuck.*> 73 \\* 60"))
        .noneMatch(rule -> rule.startsWith("DavitPathsLost"));
  }

  @Test
  void aReleaseWithNoControllerExpectsNoLeader() {
    assertThat(Helm.render("--set=monitoring.rules.enabled=true,controller.enabled=false").ok())
        .contains("DavitMountDown")
        .doesNotContain("DavitNoLeader");
  }

  @Test
  void eachQueryOfTheDashboardIsPromQl() throws IOException {
    ObjectNode file = Json.parse("{\"groups\": [{\"name\": \"dashboard\"}]}");
    ArrayNode queries = file.withArray("/groups/0/rules");
    String dashboard = Files.readString(Cluster.CHART.resolve("dashboard.json"));
    for (String query : Json.parse(dashboard).findValuesAsText("expr")) {
      queries
          .addObject()
          .put("record", "query" + queries.size())
          .put("expr", query.replace("$__rate_interval", "1m"));
    }
    assertThat(queries).isNotEmpty();

    Path written = Files.writeString(folder.resolve("queries.yaml"), file.toString());
    Shell.run("promtool", "check", "rules", written.toString()).ok();
  }

  private static JsonNode rules(String... values) throws IOException {
    String settings =
        Stream.concat(Stream.of("enabled=true"), Stream.of(values))
            .map(value -> "monitoring.rules." + value)
            .collect(joining(","));
    return Helm.specs(Helm.render("--set=" + settings).ok(), "PrometheusRule").get("davit");
  }
}
