package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Map;

/** The node on which a claim will be used, as a volume's node affinity sees it. */
public record NodeFacts(String name, Map<String, String> labels) {
  /** The label by which a volume is tied to one node. */
  public static final String HOSTNAME_LABEL = "kubernetes.io/hostname";

  /** Returns a machine outside any cluster, whose one label is its name. */
  public static NodeFacts named(String name) {
    return new NodeFacts(name, Map.of(HOSTNAME_LABEL, name));
  }

  public boolean canReach(VolumeObject volume) {
    JsonNode terms = NodeAffinity.terms(volume);
    return terms.isMissingNode() || terms.valueStream().anyMatch(this::satisfies);
  }

  private boolean satisfies(JsonNode term) {
    JsonNode onLabels = term.path("matchExpressions");
    JsonNode onFields = term.path("matchFields");
    return onLabels.size() + onFields.size() > 0
        && LabelSelector.unmet(onLabels, labels).isEmpty()
        && LabelSelector.unmet(onFields, Map.of("metadata.name", name)).isEmpty();
  }
}
