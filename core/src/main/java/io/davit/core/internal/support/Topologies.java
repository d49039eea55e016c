package io.davit.core.internal.support;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.Topology;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Lists of places. A node lies in a list if it lies in any of them, or if the list is empty. */
public final class Topologies {
  public static final String NODE_KEY = "topology.davit.io/node";

  private static final int MAX_LABEL_LENGTH = 63;
  private static final int MOST_SHOWN = 5;

  private static final Pattern LABEL = Pattern.compile("[a-z0-9]([-.a-z0-9]*[a-z0-9])?");

  private Topologies() {}

  /** Returns the place that is one node. A name too long for a label is cut, and gains a digest. */
  public static Topology ofNode(String name) {
    boolean fits = name.length() <= MAX_LABEL_LENGTH && LABEL.matcher(name).matches();
    return Topology.of(NODE_KEY, fits ? name : Names.safe(name, MAX_LABEL_LENGTH));
  }

  public static boolean include(List<Topology> places, Map<String, String> labels) {
    return places.isEmpty() || places.stream().anyMatch(place -> place.includes(labels));
  }

  /** Like {@link #include}, but a label that is missing rules out nothing. */
  public static boolean mayInclude(List<Topology> places, Map<String, String> labels) {
    return places.isEmpty() || places.stream().anyMatch(place -> agrees(place, labels));
  }

  private static boolean agrees(Topology place, Map<String, String> labels) {
    return place.segments().entrySet().stream()
        .allMatch(
            each -> each.getValue().equals(labels.getOrDefault(each.getKey(), each.getValue())));
  }

  /** Returns whether a node could lie in both lists. */
  public static boolean overlap(List<Topology> some, List<Topology> others) {
    return some.isEmpty() || others.isEmpty() || !common(some, others).isEmpty();
  }

  /** Returns the places that lie in both lists. Check first that they {@link #overlap}. */
  public static List<Topology> common(List<Topology> some, List<Topology> others) {
    if (some.isEmpty() || others.isEmpty()) {
      return some.isEmpty() ? others : some;
    }
    return some.stream()
        .flatMap(
            one ->
                others.stream()
                    .filter(other -> agrees(one, other.segments()))
                    .map(other -> within(one, other)))
        .distinct()
        .toList();
  }

  /** Returns the place that has the segments of both. */
  public static Topology within(Topology one, Topology other) {
    Map<String, String> segments = new HashMap<>(one.segments());
    segments.putAll(other.segments());
    return Topology.of(segments);
  }

  public static String describe(List<Topology> places) {
    if (places.isEmpty()) {
      return "any place";
    }
    return places.stream()
            .limit(MOST_SHOWN)
            .map(Topology::toString)
            .collect(Collectors.joining(" or "))
        + (places.size() > MOST_SHOWN ? " or " + (places.size() - MOST_SHOWN) + " more" : "");
  }

  /** Leaves out an empty list, so that what has no places is stored as it always was. */
  public static void put(ObjectNode json, String field, List<Topology> places) {
    if (!places.isEmpty()) {
      ArrayNode list = json.putArray(field);
      places.forEach(place -> place.segments().forEach(list.addObject()::put));
    }
  }

  public static List<Topology> get(JsonNode json, String field) {
    JsonNode list = json.path(field);
    if (!list.isMissingNode()
        && !(list.isArray() && list.valueStream().allMatch(Topologies::isMapOfText))) {
      throw ErrorKind.INVALID.error("the field \"%s\" must be a list of maps of text", field);
    }
    return list.valueStream().map(JsonFiles::map).map(Topology::of).toList();
  }

  private static boolean isMapOfText(JsonNode json) {
    return json.isObject() && json.valueStream().allMatch(JsonNode::isTextual);
  }
}
