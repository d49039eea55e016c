package io.davit.lab.monitoring;

import static io.davit.lab.csi.Pods.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.Json;
import io.davit.lab.csi.Release;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * A real Prometheus with the chart's rules. Debian's build cannot discover pods, so it is given the
 * addresses behind the chart's Services.
 */
final class Prometheus implements AutoCloseable {
  /** In the lab's own network namespace. */
  private static final String ADDRESS = "127.0.0.1:9090";

  private final String rules;
  private final Shell.Running server;

  Prometheus() throws IOException {
    Path folder = Files.createDirectories(Archive.labState("prometheus"));
    String object =
        Cluster.renderChart(
            Release.NAMESPACE,
            "--set=monitoring.rules.enabled=true",
            "--show-only=templates/alerts.yaml");
    rules = Shell.run(List.of("sed", "1,/^spec:/d"), object).ok();
    Files.writeString(folder.resolve("rules.yaml"), rules);
    Path settings =
        Files.writeString(
            folder.resolve("prometheus.yaml"),
            """
            global: {scrape_interval: 15s}
            rule_files: [rules.yaml]
            scrape_configs:
              - {job_name: davit-controller, static_configs: [{targets: %s}]}
              - {job_name: davit-node, static_configs: [{targets: %s}]}
            """
                .formatted(targets("controller", 1), targets("node", 2)));
    server =
        Shell.start(
            List.of(
                "prometheus",
                "--config.file=" + settings,
                "--storage.tsdb.path=" + folder.resolve("data"),
                "--web.listen-address=" + ADDRESS),
            "");
    eventually(() -> assertThat(query("up == 1")).as(server::output).hasSize(3));
  }

  private static List<String> targets(String part, int pods) {
    eventually(() -> assertThat(behindService(part)).hasSize(pods));
    return behindService(part);
  }

  private static List<String> behindService(String part) {
    String label = "--selector=kubernetes.io/service-name=davit-" + part + "-metrics";
    JsonNode slice =
        Json.parse(
                Cluster.kubectl("get", "endpointslices", "-n", Release.NAMESPACE, label, "-o=json")
                    .ok())
            .at("/items/0");
    return slice
        .path("endpoints")
        .valueStream()
        .map(pod -> "'%s:%s'".formatted(pod.at("/addresses/0").asText(), slice.at("/ports/0/port")))
        .toList();
  }

  /** Returns the text of its rule file. */
  String rules() {
    return rules;
  }

  /** Returns the labels of each series that a query gives now. */
  List<JsonNode> query(String expression) {
    String url = ADDRESS + "/api/v1/query";
    String answer =
        Shell.run("curl", "-fsS", "--noproxy", "*", "--data-urlencode", "query=" + expression, url)
            .ok();
    return Json.parse(answer).at("/data/result").findValues("metric");
  }

  /** Returns the claims for which an alert fires. */
  List<String> firingFor(String alert) {
    return query("ALERTS{alertname='%s', alertstate='firing'}".formatted(alert)).stream()
        .map(
            labels -> labels.path("claim_namespace").asText() + "/" + labels.path("claim").asText())
        .toList();
  }

  @Override
  public void close() {
    server.close();
  }
}
