package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.node.ArrayNode;
import io.davit.api.ErrorKind;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A label selector as kubectl's {@code -l} takes it, such as {@code app=db,tier notin (a,b)}. */
public final class LabelQuery {
  private static final String NAME = "[A-Za-z0-9](?:[-\\w.]{0,61}[A-Za-z0-9])?";
  private static final String KEY = "((?:[a-z0-9][-a-z0-9.]{0,252}/)?" + NAME + ")";
  private static final Pattern PRESENCE = Pattern.compile("(!?)\\s*" + KEY);
  private static final Pattern COMPARISON = Pattern.compile(KEY + "\\s*(==?|!=|[<>])\\s*(.*)");
  private static final Pattern SET = Pattern.compile(KEY + "\\s+(in|notin)\\s*\\((.*)\\)");

  /** A comma that is not within parentheses. */
  private static final Pattern AND = Pattern.compile(",(?![^(]*\\))");

  private final ArrayNode rules = Json.array(List.of());

  private LabelQuery() {}

  /** Refuses an empty selector, which a script's unset variable would turn into every claim. */
  public static LabelQuery parse(String text) {
    LabelQuery query = new LabelQuery();
    for (String term : AND.split(text, -1)) {
      if (!query.add(term.strip())) {
        throw ErrorKind.INVALID.error(
            "the selector \"%s\" has the term \"%s\"; write KEY=VALUE, KEY!=VALUE, KEY in (A,B), KEY notin (A,B), KEY or !KEY",
            text, term.strip());
      }
    }
    return query;
  }

  public boolean matches(Map<String, String> labels) {
    return LabelSelector.unmet(rules, labels).isEmpty();
  }

  private boolean add(String term) {
    Matcher presence = PRESENCE.matcher(term);
    Matcher set = SET.matcher(term);
    Matcher comparison = COMPARISON.matcher(term);
    if (presence.matches()) {
      return add(
          presence.group(2), presence.group(1).isEmpty() ? "Exists" : "DoesNotExist", List.of());
    }
    if (set.matches()) {
      List<String> values = Stream.of(set.group(3).split(",", -1)).map(String::strip).toList();
      return add(set.group(1), set.group(2).equals("in") ? "In" : "NotIn", values);
    }
    if (!comparison.matches()) {
      return false;
    }
    String key = comparison.group(1);
    String value = comparison.group(3);
    return switch (comparison.group(2)) {
      case ">" -> value.matches("\\d+") && add(key, "Gt", List.of(value));
      case "<" -> value.matches("\\d+") && add(key, "Lt", List.of(value));
      case "!=" -> add(key, "NotIn", List.of(value));
      default -> add(key, "In", List.of(value));
    };
  }

  private boolean add(String key, String operator, List<String> values) {
    rules.addObject().put("key", key).put("operator", operator).set("values", Json.array(values));
    return values.stream().allMatch(value -> value.isEmpty() || value.matches(NAME));
  }
}
