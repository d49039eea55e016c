package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.Json;
import java.util.Optional;
import java.util.Set;

/** Says why a pod is not running, in Kubernetes' own words. */
final class PodTrouble {
  private static final Set<String> NO_IMAGE =
      Set.of("ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName");

  private PodTrouble() {}

  /** Returns empty text if nothing is known. */
  static String of(MoveScene scene, JsonNode pod) {
    return of(scene.api, pod);
  }

  static String of(MoveApi api, JsonNode pod) {
    return pod.at("/status/conditions")
        .valueStream()
        .filter(condition -> condition.path("type").asText().equals("PodScheduled"))
        .flatMap(condition -> Json.text(condition.path("message")).stream())
        .findFirst()
        .or(() -> Json.text(waiting(pod).path("message")))
        .orElseGet(() -> LatestEvent.warning(api, pod, PodTrouble::holdsUp));
  }

  /** Other warnings, such as those about DNS, would hide these. Scheduling is over by now. */
  private static boolean holdsUp(String reason) {
    return reason.matches("Failed.*|BackOff|Unhealthy|NetworkNotReady")
        && !reason.equals("FailedScheduling");
  }

  static String suffix(MoveScene scene, JsonNode pod) {
    String trouble = of(scene, pod);
    return trouble.isEmpty() ? "" : ": " + trouble;
  }

  /** Returns why it will never start, if waiting cannot help. */
  static Optional<StorageException> hopeless(JsonNode pod, CopyImage image) {
    String reason = waiting(pod).path("reason").asText();
    String message = waiting(pod).path("message").asText();
    if (NO_IMAGE.contains(reason)) {
      return Optional.of(
          ErrorKind.UNAVAILABLE.error(
              "the image %s cannot be pulled (%s); %s",
              image.name(), message, image.pullAdvice(Meta.namespace(pod))));
    }
    JsonNode ended = pod.at("/status/containerStatuses/0/state/terminated");
    if (Set.of("StartError", "ContainerCannotRun").contains(ended.path("reason").asText())) {
      return Optional.of(
          ErrorKind.UNSUPPORTED.error(
              "the copy cannot start on the image %s, which needs bash: %s",
              image.name(), ended.path("message").asText()));
    }
    return reason.equals("CreateContainerConfigError")
        ? Optional.of(ErrorKind.FAILED.error("the copy's pod cannot start: %s", message))
        : Optional.empty();
  }

  static boolean lacksImage(JsonNode state) {
    return NO_IMAGE.contains(state.at("/waiting/reason").asText());
  }

  static JsonNode stateOf(JsonNode pod, String container) {
    return pod.at("/status/containerStatuses")
        .valueStream()
        .filter(status -> status.path("name").asText().equals(container))
        .map(status -> status.path("state"))
        .findFirst()
        .orElseGet(Json::object);
  }

  private static JsonNode waiting(JsonNode pod) {
    return pod.at("/status/containerStatuses/0/state/waiting");
  }
}
