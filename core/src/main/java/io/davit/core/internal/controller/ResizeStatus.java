package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Sizes;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Reads the part of a claim's status that tells of its growth, and builds patches for it. */
record ResizeStatus(ClaimObject claim) {
  private static final String RESIZING = "Resizing";
  private static final String CONTROLLER_ERROR = "ControllerResizeError";
  private static final String NODE_PENDING = "FileSystemResizePending";
  private static final String NODE_ERROR = "NodeResizeError";
  private static final String IN_PROGRESS = "ControllerResizeInProgress";

  long capacityBytes() {
    return ClusterState.bytes(claim.capacity());
  }

  /** Returns the size of a try whose outcome is not known, which must be seen through. */
  Optional<String> openTarget() {
    return stage().equals(IN_PROGRESS) && !has(CONTROLLER_ERROR)
        ? Json.text(status().path("allocatedResources").path("storage"))
        : Optional.empty();
  }

  /**
   * Returns whether only kubelet's part of the resize is left. Older clusters lack {@code
   * allocatedResourceStatuses}, and say so only by a condition.
   */
  boolean isWithNode() {
    return stage().isEmpty() ? has(NODE_PENDING) : stage().startsWith("NodeResize");
  }

  boolean isNodeAtWork() {
    return stage().equals("NodeResizeInProgress");
  }

  ObjectNode begun(String target) {
    ObjectNode status = withConditions(Set.of(CONTROLLER_ERROR), RESIZING, "");
    status.putObject("allocatedResources").put("storage", target);
    return withStage(status, IN_PROGRESS);
  }

  ObjectNode pendingOnNode() {
    String message = "the file system grows on the node, when a pod uses the claim";
    return withStage(
        withConditions(Set.of(CONTROLLER_ERROR), NODE_PENDING, message), "NodeResizePending");
  }

  ObjectNode finished(long sizeBytes) {
    ObjectNode status = without(Set.of(RESIZING, CONTROLLER_ERROR, NODE_PENDING, NODE_ERROR));
    status.putObject("capacity").put("storage", Sizes.format(sizeBytes));
    return withStage(status, null);
  }

  ObjectNode failed(String message, boolean infeasible) {
    ObjectNode status =
        withConditions(Set.of(), CONTROLLER_ERROR, EventRecorder.shortened(message));
    return infeasible ? withStage(status, "ControllerResizeInfeasible") : status;
  }

  private JsonNode status() {
    return claim.json().path("status");
  }

  private String stage() {
    return status().path("allocatedResourceStatuses").path("storage").asText("");
  }

  private Stream<JsonNode> conditions() {
    return status().path("conditions").valueStream();
  }

  private boolean has(String type) {
    return conditions().anyMatch(condition -> condition.path("type").asText().equals(type));
  }

  private ObjectNode without(Set<String> types) {
    ObjectNode status = Json.object();
    conditions()
        .filter(one -> !types.contains(one.path("type").asText()))
        .forEach(status.putArray("conditions")::add);
    return status;
  }

  /** A condition that is there already keeps its time. */
  private ObjectNode withConditions(Set<String> removed, String added, String message) {
    ObjectNode status = without(removed);
    if (!has(added)) {
      ObjectNode condition = status.withArrayProperty("conditions").addObject();
      condition
          .put("type", added)
          .put("status", "True")
          .put("lastTransitionTime", EventRecorder.now());
      if (!message.isEmpty()) {
        condition.put("message", message);
      }
    }
    return status;
  }

  private static ObjectNode withStage(ObjectNode status, @Nullable String stage) {
    status.putObject("allocatedResourceStatuses").put("storage", stage);
    return status;
  }
}
