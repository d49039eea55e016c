package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;
import java.util.Optional;

/** The node on which a claim will be used, as a volume's node affinity sees it. */
public record NodeFacts(String name, Map<String, String> labels) {
  /** The label by which a volume is tied to one node. */
  public static final String HOSTNAME_LABEL = "kubernetes.io/hostname";

  /** On a volume: the name of the node that it is tied to, where that is not the node's label. */
  static final String NODE_ANNOTATION = "davit.io/node";

  /** Returns a machine outside any cluster, whose one label is its name. */
  public static NodeFacts named(String name) {
    return new NodeFacts(name, Map.of(HOSTNAME_LABEL, name));
  }

  public boolean canReach(VolumeObject volume) {
    JsonNode terms = terms(volume);
    return terms.isMissingNode() || terms.valueStream().anyMatch(this::satisfies);
  }

  private boolean satisfies(JsonNode term) {
    JsonNode onLabels = term.path("matchExpressions");
    JsonNode onFields = term.path("matchFields");
    return onLabels.size() + onFields.size() > 0
        && LabelSelector.unmet(onLabels, labels).isEmpty()
        && LabelSelector.unmet(onFields, Map.of("metadata.name", name)).isEmpty();
  }

  /** Returns the node that a volume's affinity names, if it names just one. */
  static Optional<String> onlyNode(VolumeObject volume) {
    JsonNode terms = terms(volume);
    return terms.size() == 1
        ? Optional.ofNullable(new LabelSelector(terms.path(0)).requiredLabels().get(HOSTNAME_LABEL))
            .map(hostname -> volume.annotation(NODE_ANNOTATION).orElse(hostname))
        : Optional.empty();
  }

  /** Gives a volume's object an affinity to one node, which has this hostname label. */
  public static void tie(ObjectNode volume, String nodeName, String hostname) {
    volume.withObjectProperty("spec").set("nodeAffinity", affinityTo(hostname));
    if (!hostname.equals(nodeName)) {
      volume.withObject("/metadata/annotations").put(NODE_ANNOTATION, nodeName);
    }
  }

  private static ObjectNode affinityTo(String hostname) {
    ObjectNode rule = Json.object().put("key", HOSTNAME_LABEL).put("operator", "In");
    rule.putArray("values").add(hostname);
    ObjectNode affinity = Json.object();
    affinity
        .putObject("required")
        .putArray("nodeSelectorTerms")
        .addObject()
        .putArray("matchExpressions")
        .add(rule);
    return affinity;
  }

  private static JsonNode terms(VolumeObject volume) {
    return volume.spec().path("nodeAffinity").path("required").path("nodeSelectorTerms");
  }
}
