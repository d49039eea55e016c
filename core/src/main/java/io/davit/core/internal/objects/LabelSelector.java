package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A claim's {@code selector}, or one term of a node selector. */
public record LabelSelector(JsonNode json) {
  boolean isEmpty() {
    return json.path("matchLabels").isEmpty() && json.path("matchExpressions").isEmpty();
  }

  /** Returns labels that every match has. */
  Map<String, String> requiredLabels() {
    Map<String, String> labels = Json.textMap(json.path("matchLabels"));
    for (JsonNode rule : json.path("matchExpressions")) {
      if (rule.path("operator").asText().equals("In") && rule.path("values").size() == 1) {
        labels.putIfAbsent(rule.path("key").asText(), rule.path("values").path(0).asText());
      }
    }
    return labels;
  }

  /** Returns the requirements that these labels fail, as kubectl writes selectors. */
  public List<String> unmet(Map<String, String> labels) {
    List<String> unmet = new ArrayList<>();
    Json.textMap(json.path("matchLabels"))
        .forEach(
            (key, value) -> {
              if (!value.equals(labels.get(key))) {
                unmet.add(key + "=" + value);
              }
            });
    unmet.addAll(unmet(json.path("matchExpressions"), labels));
    return unmet;
  }

  static List<String> unmet(JsonNode rules, Map<String, String> labels) {
    List<String> unmet = new ArrayList<>();
    for (JsonNode rule : rules) {
      String key = rule.path("key").asText();
      String operator = rule.path("operator").asText();
      List<String> values = Json.texts(rule.path("values"));
      if (!holds(operator, labels.get(key), values)) {
        String among = values.isEmpty() ? "" : " (" + String.join(",", values) + ")";
        unmet.add(key + " " + operator.toLowerCase(Locale.ROOT) + among);
      }
    }
    return unmet;
  }

  private static boolean holds(String operator, @Nullable String value, List<String> values) {
    if (value == null) {
      return operator.equals("NotIn") || operator.equals("DoesNotExist");
    }
    return switch (operator) {
      case "In" -> values.contains(value);
      case "NotIn" -> !values.contains(value);
      case "Exists" -> true;
      case "Gt" -> values.size() == 1 && exceeds(value, values.get(0));
      case "Lt" -> values.size() == 1 && exceeds(values.get(0), value);
      default -> false;
    };
  }

  private static boolean exceeds(String larger, String smaller) {
    return Stream.of(larger, smaller).allMatch(text -> text.matches("-?\\d{1,18}"))
        && Long.parseLong(larger) > Long.parseLong(smaller);
  }
}
