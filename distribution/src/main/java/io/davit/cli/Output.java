package io.davit.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.PrintWriter;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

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

  /** Prints a Kubernetes List as {@link #print} would, with one item in memory at a time. */
  void printList(Stream<ObjectNode> items, PrintWriter out) {
    Iterator<ObjectNode> each = items.iterator();
    if (!each.hasNext()) {
      print(
          Json.object()
              .put("apiVersion", "v1")
              .put("kind", "List")
              .set("items", Json.array(List.of())),
          out);
    } else if (this == YAML) {
      out.print("apiVersion: v1\nkind: List\nitems:\n");
      each.forEachRemaining(item -> out.print(YamlOutput.write(Json.array(List.of(item)))));
    } else {
      out.print("{\n  \"apiVersion\": \"v1\",\n  \"kind\": \"List\",\n  \"items\": [");
      for (String before = "\n"; each.hasNext(); before = ",\n") {
        out.print(before + Json.pretty(each.next()).indent(4).stripTrailing());
      }
      out.print("\n  ]\n}\n");
    }
    out.flush();
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
