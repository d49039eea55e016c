package io.davit.plugins.azurefile;

import jakarta.inject.Inject;
import java.util.Map;

/** This process's environment variables, which a test replaces by binding its own instance. */
final class Environment {
  private final Map<String, String> variables;

  @Inject
  Environment() {
    this(System.getenv());
  }

  Environment(Map<String, String> variables) {
    this.variables = variables;
  }

  Map<String, String> variables() {
    return variables;
  }
}
