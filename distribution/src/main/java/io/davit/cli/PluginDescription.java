package io.davit.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.FsGroupPolicy;
import io.davit.api.Parameter;
import io.davit.api.PluginInfo;
import io.davit.core.Capability;
import io.davit.core.PluginStatus;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a plugin declares, in each form that {@code plugins describe} prints. */
final class PluginDescription {
  private final PluginStatus plugin;
  private final PluginInfo info;

  PluginDescription(PluginStatus plugin) {
    this.plugin = plugin;
    info = plugin.info();
  }

  static ObjectNode summary(PluginStatus plugin) {
    ObjectNode summary =
        Json.object()
            .put("id", plugin.id())
            .put("version", plugin.version())
            .put("state", Json.word(plugin.state()));
    plugin.jar().ifPresent(jar -> summary.put("jar", jar.toString()));
    plugin.failure().ifPresent(failure -> summary.put("failure", failure));
    if (plugin.state() == PluginStatus.State.LOADED) {
      summary
          .put("driver", plugin.info().driverName())
          .put("description", plugin.info().description());
    }
    return summary;
  }

  ObjectNode json() {
    ObjectNode json = summary(plugin).put("fsGroup", Json.word(info.fsGroupPolicy()));
    json.put("nodeLocal", info.isNodeLocal());
    json.set("aliases", Json.array(info.aliases()));
    json.set("capabilities", Json.array(capabilities()));
    json.set("accessModes", Json.array(info.accessModes()));
    json.set("volumeModes", Json.array(info.volumeModes()));
    json.set("cannotKeep", Json.array(info.cannotKeep()));
    json.set("programs", Json.array(info.programs()));
    ArrayNode parameters = json.putArray("parameters");
    for (Parameter<?> parameter : info.parameters()) {
      ObjectNode entry =
          parameters
              .addObject()
              .put("name", parameter.name())
              .put("type", parameter.type())
              .put("required", parameter.isRequired())
              .put("secret", parameter.isSecret())
              .put("help", parameter.help());
      parameter.defaultText().ifPresent(text -> entry.put("default", text));
    }
    return json;
  }

  String text() {
    StringBuilder text =
        new StringBuilder(
            "%s %s\n%s\n\n".formatted(info.id(), plugin.version(), info.description()));
    facts()
        .forEach(
            (name, values) ->
                text.append(
                    "%-14s%s\n"
                        .formatted(
                            name + ":", values.isEmpty() ? "none" : String.join(", ", values))));
    text.append(info.parameters().isEmpty() ? "\nIt has no parameters.\n" : "\nParameters:\n");
    for (Parameter<?> parameter : info.parameters()) {
      String need =
          parameter.isRequired()
              ? "; required"
              : parameter.defaultText().map(value -> "; default " + value).orElse("");
      text.append(
          "  %s (%s%s)\n%s"
              .formatted(parameter.name(), parameter.type(), need, parameter.help().indent(6)));
    }
    return text.toString();
  }

  String markdown() {
    StringBuilder page =
        new StringBuilder(
            "# %1$s\n\n%2$s\n\nThis page is the output of `davit plugins describe %1$s -o markdown`.\n\n| | |\n|---|---|\n"
                .formatted(info.id(), info.description()));
    facts()
        .forEach(
            (name, values) ->
                page.append(
                    row(
                        name,
                        values.isEmpty()
                            ? "none"
                            : values.stream()
                                .map(PluginDescription::code)
                                .collect(Collectors.joining(", ")))));
    page.append("\n## Parameters\n\n");
    page.append(
        info.parameters().isEmpty()
            ? "It has none.\n"
            : "Names ignore case.\n\n| name | value | default | meaning |\n|---|---|---|---|\n");
    for (Parameter<?> parameter : info.parameters()) {
      String need =
          parameter.isRequired()
              ? "required"
              : parameter.defaultText().map(PluginDescription::code).orElse("");
      page.append(row(code(parameter.name()), parameter.type(), need, parameter.help()));
    }
    return page.toString();
  }

  ObjectNode csiDriver() {
    ObjectNode driver =
        Json.object().put("apiVersion", "storage.k8s.io/v1").put("kind", "CSIDriver");
    driver.putObject("metadata").put("name", info.driverName());
    ObjectNode spec =
        driver
            .putObject("spec")
            .put("attachRequired", plugin.capabilities().contains(Capability.ATTACH))
            .put("podInfoOnMount", false)
            .put("fsGroupPolicy", info.fsGroupPolicy() == FsGroupPolicy.NONE ? "None" : "File");
    if (info.seLinuxMount()) {
      spec.put("seLinuxMount", true);
    }
    spec.putArray("volumeLifecycleModes").add("Persistent");
    return driver;
  }

  private Map<String, List<String>> facts() {
    Map<String, List<String>> facts = new LinkedHashMap<>();
    facts.put(
        "Provisioner",
        Stream.concat(Stream.of(info.driverName()), info.aliases().stream()).toList());
    facts.put("Can", capabilities());
    facts.put("Access modes", info.accessModes().stream().map(String::valueOf).toList());
    facts.put("Volume modes", info.volumeModes().stream().map(String::valueOf).toList());
    if (info.isNodeLocal()) {
      facts.put("Placement", List.of("node-local"));
    }
    if (!info.cannotKeep().isEmpty()) {
      facts.put("Cannot keep", info.cannotKeep().stream().map(String::valueOf).toList());
    }
    facts.put("Programs", info.programs());
    facts.put("fsGroup", List.of(Json.word(info.fsGroupPolicy())));
    return facts;
  }

  private List<String> capabilities() {
    return plugin.capabilities().stream().sorted().map(Json::word).toList();
  }

  private static String code(String text) {
    return text.isEmpty() ? "" : "`" + text + "`";
  }

  private static String row(String... cells) {
    return Stream.of(cells)
        .map(cell -> cell.replace("|", "\\|").replace('\n', ' '))
        .collect(Collectors.joining(" | ", "| ", " |\n"));
  }
}
