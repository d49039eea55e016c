package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.Davit;
import io.davit.core.claims.ClaimExplanation;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.objects.Explanation;
import io.davit.core.internal.objects.Lineage;
import io.davit.core.internal.objects.VolumeObject;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * What a cluster knows about one claim, for explaining why it is Pending.
 *
 * @param events the claim's events, the latest of each reason, oldest first
 */
public record ClaimReport(
    ObjectNode claim,
    List<ObjectNode> classes,
    List<ObjectNode> volumes,
    List<ObjectNode> events,
    Lineage lineage) {
  /** Takes what says more of the claim, such as that it is being moved. */
  public static ClaimReport read(
      ClusterApi api, ObjectRef ref, Function<ClaimObject, List<String>> more) {
    ObjectNode claim =
        api.find(ApiResource.CLAIM, ref.namespace(), ref.name())
            .orElseThrow(() -> ErrorKind.NOT_FOUND.error("the cluster has no claim %s", ref));
    Map<String, ObjectNode> latest = new LinkedHashMap<>();
    api
        .list(ApiResource.EVENT, ref.namespace(), "", "involvedObject.uid=" + Meta.uid(claim))
        .stream()
        .sorted(Comparator.comparing(event -> event.path("lastTimestamp").asText("")))
        .forEach(
            event -> {
              // Kubernetes and Davit use the same reasons, so keep the latest event of each source.
              String key = heading(event) + event.at("/source/component").asText();
              latest.remove(key);
              latest.put(key, event);
            });
    return new ClaimReport(
        claim,
        api.list(ApiResource.CLASS, ""),
        api.list(ApiResource.VOLUME, ""),
        List.copyOf(latest.values()),
        new ClusterLineage(api, new ClaimObject(claim), more.apply(new ClaimObject(claim))));
  }

  public ClaimExplanation explain(Davit runtime) {
    return Explanation.inCluster(
        new ClaimObject(claim),
        classes.stream().map(ClassObject::new).toList(),
        volumes.stream().map(VolumeObject::new).toList(),
        events.stream().map(ClaimReport::describe).toList(),
        lineage,
        runtime);
  }

  /** Returns an event as {@code TYPE REASON: MESSAGE}. */
  public static String describe(ObjectNode event) {
    return heading(event) + ": " + event.path("message").asText();
  }

  private static String heading(ObjectNode event) {
    return event.path("type").asText() + " " + event.path("reason").asText();
  }
}
