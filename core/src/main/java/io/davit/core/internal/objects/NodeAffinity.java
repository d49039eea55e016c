package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.api.Volume;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** A volume's node and places as its object's {@code nodeAffinity}, and back. */
public final class NodeAffinity {
  /**
   * The name of the volume's node, which a label may be unable to hold. It is empty on a volume
   * that lives on no node, although its places come down to one.
   */
  public static final String NODE_ANNOTATION = "davit.io/node";

  /** Each place is a term in the volume's object, and the API server limits an object's size. */
  private static final int MOST_PLACES = 2000;

  private NodeAffinity() {}

  /** Returns whether the volume is tied to its node by the hostname label. */
  public static boolean needsHostname(Volume volume) {
    return volume.node().isPresent()
        && only(segmentsOf(volume.accessibleFrom()), NodeSegment.KEY).isEmpty();
  }

  /** Writes the affinity, for a node whose hostname label is its name. */
  static void write(ObjectNode object, Volume volume) {
    write(object, volume, volume.node().orElse(""));
  }

  /** Writes the affinity. The hostname label counts only if {@link #needsHostname}. */
  public static void write(ObjectNode object, Volume volume, String hostname) {
    List<Map<String, String>> terms = segmentsOf(volume.accessibleFrom());
    String node = volume.node().orElse("");
    boolean annotated = labelOfOnlyNode(terms).isPresent();
    if (needsHostname(volume)) {
      if (terms.isEmpty()) {
        terms.add(new TreeMap<>());
      }
      terms.forEach(term -> term.put(NodeFacts.HOSTNAME_LABEL, hostname));
      annotated = !hostname.equals(node);
    }
    if (!terms.isEmpty()) {
      ArrayNode list =
          object.withObject("/spec/nodeAffinity/required").putArray("nodeSelectorTerms");
      terms.forEach(term -> writeRules(list.addObject().putArray("matchExpressions"), term));
    }
    if (annotated) {
      object.withObject("/metadata/annotations").put(NODE_ANNOTATION, node);
    }
  }

  /** Gives a volume the node and the places of its object. */
  static void read(VolumeObject object, Volume.Builder volume) {
    List<Map<String, String>> terms = segmentsOf(placesOf(object));
    Optional<String> node =
        labelOfOnlyNode(terms)
            .or(() -> hostnameAsWritten(object))
            .map(label -> object.annotation(NODE_ANNOTATION).orElse(label))
            .filter(name -> !name.isEmpty());
    if (node.isPresent() && only(terms, NodeSegment.KEY).isEmpty()) {
      terms.forEach(term -> term.remove(NodeFacts.HOSTNAME_LABEL));
    }
    node.ifPresent(volume::node);
    if (terms.stream().noneMatch(Map::isEmpty)) {
      volume.accessibleFrom(terms.stream().map(Topology::of).distinct().toList());
    }
  }

  static JsonNode terms(VolumeObject volume) {
    return volume.spec().at("/nodeAffinity/required/nodeSelectorTerms");
  }

  /** Multiplies out rules that each have a {@code key} and {@code values}, and must all hold. */
  static List<Topology> multiply(List<JsonNode> rules) {
    List<Map<String, String>> places = List.of(Map.of());
    for (JsonNode rule : rules) {
      String key = rule.path("key").asText();
      List<String> values = Json.texts(rule.path("values"));
      requireFew((long) places.size() * values.size());
      List<Map<String, String>> narrower = new ArrayList<>();
      for (Map<String, String> place : places) {
        for (String value : values) {
          if (place.getOrDefault(key, value).equals(value)) {
            Map<String, String> segments = new HashMap<>(place);
            segments.put(key, value);
            narrower.add(segments);
          }
        }
      }
      places = narrower;
    }
    return places.stream().map(Topology::of).toList();
  }

  static void requireFew(long places) {
    if (places > MOST_PLACES) {
      throw ErrorKind.INVALID.error(
          "it names more than %d places: give their nodes one label, and name that", MOST_PLACES);
    }
  }

  /**
   * Reads the {@code In} rules. A hand-written affinity may have others, which no place can
   * express; Kubernetes still heeds them, since an object's affinity is never written anew.
   */
  static List<Topology> placesOf(VolumeObject object) {
    List<Topology> places = new ArrayList<>();
    try {
      for (JsonNode term : terms(object)) {
        places.addAll(
            multiply(
                term.path("matchExpressions")
                    .valueStream()
                    .filter(rule -> rule.path("operator").asText().equals("In"))
                    .toList()));
        requireFew(places.size());
      }
      return places;
    } catch (StorageException inexpressible) {
      return List.of();
    }
  }

  /** In a catalog, the label is the machine's name even if that is no valid label. */
  private static Optional<String> hostnameAsWritten(VolumeObject object) {
    return only(
        terms(object).valueStream().map(term -> new LabelSelector(term).requiredLabels()).toList(),
        NodeFacts.HOSTNAME_LABEL);
  }

  private static Optional<String> labelOfOnlyNode(List<Map<String, String>> terms) {
    return only(terms, NodeSegment.KEY).or(() -> only(terms, NodeFacts.HOSTNAME_LABEL));
  }

  /** Returns the value that every term demands for a key. */
  private static Optional<String> only(List<Map<String, String>> terms, String key) {
    return terms.stream()
        .findFirst()
        .map(first -> first.get(key))
        .filter(value -> terms.stream().allMatch(term -> value.equals(term.get(key))));
  }

  private static List<Map<String, String>> segmentsOf(List<Topology> places) {
    List<Map<String, String>> terms = new ArrayList<>();
    places.forEach(place -> terms.add(new TreeMap<>(place.segments())));
    return terms;
  }

  private static void writeRules(ArrayNode rules, Map<String, String> segments) {
    segments.forEach(
        (key, value) ->
            rules.addObject().put("key", key).put("operator", "In").putArray("values").add(value));
  }
}
