package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.Topology;
import io.davit.core.internal.support.Topologies;
import java.util.List;
import java.util.Map;

/** The node on which a claim will be used, as a volume's node affinity sees it. */
public record NodeFacts(String name, Map<String, String> labels) {
  /** The label by which a volume is tied to one node. */
  public static final String HOSTNAME_LABEL = "kubernetes.io/hostname";

  /** Returns a machine outside any cluster, whose labels hold its name. */
  public static NodeFacts named(String name) {
    return new NodeFacts(
        name,
        Map.of(
            HOSTNAME_LABEL,
            name,
            NodeSegment.KEY,
            NodeSegment.of(name).segments().getOrDefault(NodeSegment.KEY, name)));
  }

  public boolean canReach(VolumeObject volume) {
    JsonNode terms = NodeAffinity.terms(volume);
    return terms.isMissingNode()
        || terms.valueStream().anyMatch(this::satisfies)
        || hasOnlyUnknownPlaces(volume);
  }

  /** A class's places may name labels, such as a zone, that a lone machine does not have. */
  private boolean hasOnlyUnknownPlaces(VolumeObject volume) {
    List<Topology> places = NodeAffinity.placesOf(volume);
    return volume.provisionedBy().isPresent()
        && volume.driver().isPresent()
        && !places.isEmpty()
        && Topologies.mayInclude(places, labels);
  }

  /** Takes a term of a node affinity. */
  public boolean satisfies(JsonNode term) {
    JsonNode onLabels = term.path("matchExpressions");
    JsonNode onFields = term.path("matchFields");
    return onLabels.size() + onFields.size() > 0
        && LabelSelector.unmet(onLabels, labels).isEmpty()
        && LabelSelector.unmet(onFields, Map.of("metadata.name", name)).isEmpty();
  }
}
