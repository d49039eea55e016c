package io.davit.plugins.azurefile;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.MappingStartEvent;
import org.snakeyaml.engine.v2.events.NodeEvent;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.YamlEngineException;

/** Reads flat YAML mappings that may hold secrets, so it reports no error that could quote one. */
final class Yaml {
  private static final Set<String> NULLS = Set.of("~", "null", "Null", "NULL");

  private Yaml() {}

  /**
   * Returns a mapping's values that are neither nested nor empty, as they are written, by names
   * that ignore case. Anything but a mapping gives no result.
   */
  static Optional<Map<String, String>> fields(String text) {
    try {
      return read(new Parse(LoadSettings.builder().build()).parseString(text));
    } catch (YamlEngineException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }

  /** Goes by events, since building a tree would overflow the stack on deep input. */
  private static Optional<Map<String, String>> read(Iterable<Event> events) {
    Map<Anchor, String> anchored = new HashMap<>();
    List<String> namesAndValues = new ArrayList<>();
    int depth = 0;
    for (Event event : events) {
      if (event instanceof NodeEvent node) {
        if (depth == 0 && !(node instanceof MappingStartEvent)) {
          return Optional.empty();
        }
        String value = text(node, anchored);
        if (depth == 1) {
          namesAndValues.add(value);
        }
        depth += node instanceof CollectionStartEvent ? 1 : 0;
      } else if (event instanceof CollectionEndEvent && --depth == 0) {
        return Optional.of(pairUp(namesAndValues));
      }
    }
    return Optional.empty();
  }

  private static String text(NodeEvent node, Map<Anchor, String> anchored) {
    if (node instanceof ScalarEvent scalar) {
      String value = scalar.isPlain() && NULLS.contains(scalar.getValue()) ? "" : scalar.getValue();
      scalar.getAnchor().ifPresent(anchor -> anchored.put(anchor, value));
      return value;
    }
    return node instanceof AliasEvent alias ? anchored.getOrDefault(alias.getAlias(), "") : "";
  }

  private static Map<String, String> pairUp(List<String> namesAndValues) {
    Map<String, String> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (int i = 0; i < namesAndValues.size(); i += 2) {
      if (!namesAndValues.get(i + 1).isBlank()) {
        fields.put(namesAndValues.get(i), namesAndValues.get(i + 1));
      }
    }
    return fields;
  }
}
