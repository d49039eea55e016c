package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.PodObject;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.LabelSelector;
import io.davit.core.internal.objects.NodeFacts;
import io.davit.core.internal.objects.VolumeObject;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** What a claim's pods ask of their node. Processors, memory and affinity to pods are left out. */
final class PodDemands {
  private static final String REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";

  private final MoveApi api;
  private final ClusterNodes nodes;
  private final List<ObjectNode> pods;

  /** The volumes of the pods' other claims, by those claims. */
  private final Map<String, VolumeObject> others = new TreeMap<>();

  private final Map<String, List<ObjectNode>> podsByNamespace = new TreeMap<>();

  PodDemands(MoveApi api, ClusterNodes nodes, ClaimObject claim, ClaimPods pods) {
    this.api = api;
    this.nodes = nodes;
    this.pods = pods.all();
    String namespace = claim.ref().namespace();
    pods.all().stream()
        .flatMap(pod -> pod.at("/spec/volumes").findValuesAsText("claimName").stream())
        .filter(name -> !name.equals(claim.name()))
        .distinct()
        .forEach(
            name ->
                api.find(ApiResource.CLAIM, namespace, name)
                    .flatMap(other -> new ClaimObject(other).volumeName())
                    .flatMap(volume -> api.find(ApiResource.VOLUME, "", volume))
                    .ifPresent(volume -> others.put(name, new VolumeObject(volume))));
  }

  /** Returns the pods' other claims whose volumes live on a node, with that node. */
  Map<String, String> tiedClaims() {
    Map<String, String> tied = new TreeMap<>();
    others.forEach((name, volume) -> nodes.homeOf(volume).ifPresent(node -> tied.put(name, node)));
    return tied;
  }

  /**
   * Returns why the pods could not run on a node.
   *
   * @param leaving the node whose volumes are taken to follow
   */
  Optional<String> objection(ObjectNode node, Optional<String> leaving) {
    NodeFacts facts = ClusterNodes.facts(node);
    // With no pod to go by, no taint is tolerated.
    Stream<JsonNode> specs =
        pods.isEmpty() ? Stream.of(Json.object()) : pods.stream().map(pod -> pod.path("spec"));
    return specs
        .flatMap(spec -> taint(node, spec).or(() -> mismatch(facts, spec)).stream())
        .findFirst()
        .or(() -> pods.stream().flatMap(pod -> rival(facts, pod).stream()).findFirst())
        .or(
            () ->
                others.entrySet().stream()
                    .filter(other -> !facts.canReach(other.getValue()))
                    .filter(
                        other ->
                            leaving.isEmpty() || !leaving.equals(nodes.homeOf(other.getValue())))
                    .map(other -> "cannot reach claim %s of the same pod".formatted(other.getKey()))
                    .findFirst());
  }

  private static Optional<String> taint(JsonNode node, JsonNode spec) {
    return node.at("/spec/taints")
        .valueStream()
        .filter(taint -> !taint.path("effect").asText().equals("PreferNoSchedule"))
        .filter(taint -> spec.path("tolerations").valueStream().noneMatch(t -> tolerates(t, taint)))
        .map(taint -> "has the taint " + taint.path("key").asText())
        .findFirst();
  }

  private static boolean tolerates(JsonNode toleration, JsonNode taint) {
    return Stream.of("key", "effect")
            .allMatch(
                field ->
                    Json.text(toleration.path(field)).stream()
                        .allMatch(taint.path(field).asText()::equals))
        && (toleration.path("operator").asText().equals("Exists")
            || toleration.path("value").asText().equals(taint.path("value").asText()));
  }

  private static Optional<String> mismatch(NodeFacts node, JsonNode spec) {
    JsonNode terms = spec.at("/affinity/nodeAffinity/" + REQUIRED + "/nodeSelectorTerms");
    Map<String, String> selector = Json.textMap(spec.path("nodeSelector"));
    return node.labels().entrySet().containsAll(selector.entrySet())
            && (terms.isEmpty() || terms.valueStream().anyMatch(node::satisfies))
        ? Optional.empty()
        : Optional.of("does not match the node selector or affinity of the claim's pods");
  }

  /** Replicas often must not share a node, and one whose volume went to another's would not run. */
  private Optional<String> rival(NodeFacts node, ObjectNode pod) {
    for (JsonNode term : pod.at("/spec/affinity/podAntiAffinity/" + REQUIRED)) {
      String key = term.path("topologyKey").asText();
      String domain = node.labels().get(key);
      if (domain == null || !term.path("labelSelector").isObject()) {
        continue;
      }
      LabelSelector selector = new LabelSelector(term.path("labelSelector"));
      List<String> named = Json.texts(term.path("namespaces"));
      Optional<String> found =
          (named.isEmpty() ? Stream.of(Meta.namespace(pod)) : named.stream())
              .flatMap(namespace -> runningIn(namespace).stream())
              .filter(other -> pods.stream().map(Meta::uid).noneMatch(Meta.uid(other)::equals))
              .filter(other -> selector.unmet(new PodObject(other).labels()).isEmpty())
              .filter(
                  other ->
                      ClaimPods.nodeOf(other)
                          .flatMap(nodes::find)
                          .flatMap(its -> Meta.label(its, key))
                          .equals(Optional.of(domain)))
              .map(Meta::name)
              .findFirst();
      if (found.isPresent()) {
        return found.map(name -> "is ruled out by the anti-affinity to pod " + name);
      }
    }
    return Optional.empty();
  }

  private List<ObjectNode> runningIn(String namespace) {
    return podsByNamespace.computeIfAbsent(
        namespace,
        unused ->
            api.list(ApiResource.POD, namespace, "", "").stream()
                .filter(pod -> !pod.at("/status/phase").asText().matches("Succeeded|Failed"))
                .toList());
  }
}
