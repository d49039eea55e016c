package io.davit.core.internal.view;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.clustermoves.LatestEvent;
import io.davit.core.internal.objects.KubeObject;
import io.davit.core.internal.support.Lazy;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Warning events of a namespace, or of all, which are read when one is first sought. */
final class Warnings {
  private final Lazy<Optional<Map<String, List<ObjectNode>>>> byUid;

  Warnings(Scene scene, String namespace, Gaps gaps) {
    byUid =
        new Lazy<>(
            () ->
                gaps.ifAllowed(
                    () ->
                        scene.list(ApiResource.EVENT, namespace, "", "type=Warning").stream()
                            .collect(
                                Collectors.groupingBy(
                                    event -> event.at("/involvedObject/uid").asText()))));
  }

  /** Returns false if finding none says nothing. */
  boolean areVisible() {
    return byUid.get().isPresent();
  }

  /** Returns the latest message on an object for one of these reasons. */
  Optional<String> latest(KubeObject object, Set<String> reasons, Predicate<String> wanted) {
    return on(object, reasons).map(Warnings::message).filter(wanted).findFirst();
  }

  Optional<String> latest(KubeObject object, String reason) {
    return latest(object, Set.of(reason), any -> true);
  }

  /** Returns the events on an object, the latest first. */
  Stream<ObjectNode> on(KubeObject object, Set<String> reasons) {
    return byUid.get().orElse(Map.of()).getOrDefault(object.uid(), List.of()).stream()
        .filter(event -> reasons.contains(event.path("reason").asText()))
        .sorted(Comparator.comparing(LatestEvent::timeOf).reversed());
  }

  static String message(JsonNode event) {
    return event.path("message").asText().strip();
  }
}
