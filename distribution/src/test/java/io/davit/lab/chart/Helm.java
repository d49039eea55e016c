package io.davit.lab.chart;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs Helm as the cluster's administrator, on the release "davit". */
final class Helm {
  static final String IMAGE = "--set=image.repository=example.test/davit";
  static final Path RELEASED_CHART =
      Path.of(System.getenv("LAB_RELEASE"), "distribution/src/main/helm/davit");

  private Helm() {}

  static Shell.Result run(String... arguments) {
    List<String> command = new ArrayList<>(List.of("env", "HOME=" + Archive.labState("helm")));
    command.add("KUBECONFIG=" + Cluster.ADMIN_KUBECONFIG);
    command.add(System.getenv("LAB_CACHE") + "/helm/bin/helm");
    command.addAll(List.of(arguments));
    return Shell.run(command, "");
  }

  static Shell.Result render(String... more) {
    return run(Stream.of("template", "davit", Cluster.CHART.toString(), IMAGE), more);
  }

  /** Installs a chart, or upgrades to it. */
  static Shell.Result install(Path chart, String namespace, String... more) {
    return run(
        Stream.of("upgrade", "--install", "davit", chart.toString(), "-n", namespace, IMAGE), more);
  }

  /** Returns the spec of each rendered object of a kind, by name. */
  static Map<String, JsonNode> specs(String documents, String kind) throws IOException {
    return new YAMLMapper()
        .readerFor(JsonNode.class).<JsonNode>readValues(documents).readAll().stream()
            .filter(object -> object.path("kind").asText().equals(kind))
            .collect(
                Collectors.toMap(
                    object -> object.at("/metadata/name").asText(), object -> object.path("spec")));
  }

  private static Shell.Result run(Stream<String> arguments, String... more) {
    return run(Stream.concat(arguments, Stream.of(more)).toArray(String[]::new));
  }
}
