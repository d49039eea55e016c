package io.davit.core.internal.view;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ObjectRef;
import io.davit.api.VolumeMode;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.PodObject;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.KubeObject;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** A Pod, as the user of claims or as a part of Davit. */
record UserPod(JsonNode json) implements KubeObject {
  ObjectRef ref() {
    return ObjectRef.of(Meta.namespace(json), name());
  }

  Optional<String> node() {
    return Json.text(json.at("/spec/nodeName"));
  }

  /** Returns the claims that kubelet mounts for it, which are those that a container names. */
  List<String> claimKeys() {
    Set<String> named = new HashSet<>();
    for (String use : List.of("volumeMounts", "volumeDevices")) {
      json.path("spec")
          .findValues(use)
          .forEach(list -> named.addAll(list.findValuesAsText("name")));
    }
    return new PodObject(json).claimKeys(volume -> named.contains(volume.path("name").asText()));
  }

  /** Returns when its oldest running container was given a claim's volume. */
  Optional<Instant> usingSince(ClaimObject claim) {
    // Kubelet hands a raw device to a pod once, and a directory to each container anew.
    if (claim.volumeMode() == VolumeMode.BLOCK) {
      return createdAt().filter(any -> hasStarted());
    }
    Set<String> users = new HashSet<>();
    for (JsonNode container : json.path("spec").findParents("volumeMounts")) {
      List<String> named = container.path("volumeMounts").findValuesAsText("name");
      if (new PodObject(json)
          .claimKeys(volume -> named.contains(volume.path("name").asText()))
          .contains(claim.ref().toString())) {
        users.add(container.path("name").asText());
      }
    }
    return containers()
        .filter(one -> users.contains(one.path("name").asText()))
        .flatMap(one -> Json.text(one.at("/state/running/startedAt")).stream())
        .map(Instant::parse)
        .min(Comparator.naturalOrder());
  }

  /** No container starts until all of the pod's volumes are mounted. */
  boolean hasStarted() {
    return json.at("/status/phase").asText().equals("Running")
        || containers()
            .anyMatch(
                one ->
                    one.path("restartCount").asInt() > 0
                        || one.at("/state/running").isObject()
                        || one.at("/state/terminated").isObject());
  }

  /** Returns the scheduler's reason, if it has found no node. */
  Optional<String> whyUnscheduled() {
    return condition("PodScheduled")
        .filter(found -> found.path("status").asText().equals("False"))
        .flatMap(found -> Json.text(found.path("message")));
  }

  Optional<String> whyNotReady() {
    if (condition("Ready")
        .filter(found -> found.path("status").asText().equals("True"))
        .isPresent()) {
      return Optional.empty();
    }
    return whyUnscheduled()
        .or(
            () ->
                containers()
                    .flatMap(one -> Json.text(one.at("/state/waiting/reason")).stream())
                    .findFirst())
        .or(() -> Optional.of("it is " + json.at("/status/phase").asText("Pending")));
  }

  Stream<JsonNode> containers() {
    return Stream.of("initContainerStatuses", "containerStatuses")
        .flatMap(field -> json.path("status").path(field).valueStream());
  }

  private Optional<JsonNode> condition(String type) {
    return json.at("/status/conditions")
        .valueStream()
        .filter(found -> found.path("type").asText().equals(type))
        .findAny();
  }

  @Override
  public String toString() {
    return "pod " + name() + node().map(" on node "::concat).orElse("");
  }
}
