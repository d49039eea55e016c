package io.davit.plugins.azurefile;

import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.Map;

/** What the plugin takes from the machine, which a test replaces by binding its own instance. */
final class Environment {
  private final Map<String, String> variables;
  private final Path nodeConfig;

  @Inject
  Environment() {
    this(System.getenv(), Path.of("/etc/kubernetes/azure.json"));
  }

  Environment(Map<String, String> variables, Path nodeConfig) {
    this.variables = variables;
    this.nodeConfig = nodeConfig;
  }

  Map<String, String> variables() {
    return variables;
  }

  /** Returns where a Kubernetes node in Azure has its cloud configuration. */
  Path nodeConfig() {
    return nodeConfig;
  }
}
