package io.davit.core.internal.bundle;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.Davit;
import io.davit.core.internal.objects.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Collects the files of a bug report. Nothing leaves it unmasked. */
public final class Bundle {
  private static final Pattern KNOWN_ANNOTATION =
      Pattern.compile("([^/]*\\.)?(kubernetes\\.io|k8s\\.io|davit\\.io)/.*");
  private static final Set<String> PLAIN_VARIABLES =
      Set.of("DAVIT_HOME", "DAVIT_HOST_PROCESS", "DAVIT_NAMESPACE", "DAVIT_PLUGINS", "PATH");

  private final Redaction redaction;
  private final Map<String, List<ObjectNode>> objects = new TreeMap<>();
  private final Map<String, String> texts = new TreeMap<>();
  private final List<String> missing = new ArrayList<>();

  public Bundle(Davit runtime) {
    redaction = new Redaction(runtime::findPlugin);
    List<String> lines = new ArrayList<>();
    lines.add("davit " + Davit.version());
    lines.add("java " + Runtime.version());
    lines.add(
        Stream.of("os.name", "os.version", "os.arch")
            .map(System::getProperty)
            .collect(Collectors.joining(" ")));
    runtime
        .plugins()
        .forEach(
            plugin ->
                lines.add(
                    "plugin %s %s: %s%s"
                        .formatted(
                            plugin.id(),
                            plugin.version(),
                            plugin.state(),
                            plugin.failure().map(": "::concat).orElse(""))));
    addText("versions.txt", String.join("\n", lines) + "\n");
  }

  public void hide(String value) {
    redaction.hide(value);
  }

  public void addText(String name, String text) {
    texts.merge(name, text, String::concat);
  }

  /** Adds a file with an object on each line. */
  public void addObjects(String name, List<ObjectNode> found) {
    objects.put("objects/" + name + ".jsonl", found.stream().map(this::masked).toList());
  }

  /** Records what the report lacks, and why. */
  public void addMissing(String sentence) {
    missing.add(sentence);
  }

  public Map<String, String> files() {
    Map<String, String> files = new TreeMap<>();
    texts.forEach((name, text) -> files.put(name, redaction.text(text)));
    objects.forEach(
        (name, list) ->
            files.put(
                name,
                list.stream()
                    .map(one -> Json.write(redaction.again(one)) + "\n")
                    .collect(Collectors.joining())));
    if (!missing.isEmpty()) {
      files.put("missing.txt", redaction.text(String.join("\n", missing)) + "\n");
    }
    return files;
  }

  /** Other tools copy whole manifests to annotations, and a variable may hold anything. */
  private ObjectNode masked(ObjectNode object) {
    ObjectNode copy = redaction.object(object);
    copy.findValues("annotations")
        .forEach(all -> Redaction.maskAll(all, KNOWN_ANNOTATION.asMatchPredicate().negate()));
    for (JsonNode variables : copy.findValues("env")) {
      for (JsonNode entry : variables) {
        if (!PLAIN_VARIABLES.contains(entry.path("name").asText())) {
          redaction.hideIfSecret(entry.path("name").asText(), entry.path("value").asText(""));
          Redaction.maskAll(entry, "value"::equals);
        }
      }
    }
    return copy;
  }
}
