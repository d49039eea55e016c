package io.davit.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.PrintWriter;
import java.util.Locale;

/** The forms in which results are printed. */
enum Output {
  TABLE,
  JSON,
  YAML;

  /** Prints a tree as YAML, or else as JSON. */
  void print(JsonNode tree, PrintWriter out) {
    out.print(this == YAML ? YamlOutput.write(tree) : Json.pretty(tree) + "\n");
    out.flush();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
