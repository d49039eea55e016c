package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A typed view of a Kubernetes object. It reads the tree as it is now, and never changes it. */
public interface KubeObject {
  JsonNode json();

  default String name() {
    return json().path("metadata").path("name").asText("");
  }

  /** Returns the UID; empty text if it has none yet. */
  default String uid() {
    return json().path("metadata").path("uid").asText("");
  }

  default Map<String, String> labels() {
    return Json.textMap(json().path("metadata").path("labels"));
  }

  default Map<String, String> annotations() {
    return Json.textMap(json().path("metadata").path("annotations"));
  }

  /** Returns an annotation, even one whose value is empty. */
  default Optional<String> annotation(String key) {
    return Optional.ofNullable(json().path("metadata").path("annotations").get(key))
        .map(value -> value.asText(""));
  }

  default Optional<Instant> createdAt() {
    return Json.text(json().path("metadata").path("creationTimestamp")).map(Instant::parse);
  }

  default List<String> finalizers() {
    return Json.texts(json().path("metadata").path("finalizers"));
  }

  default boolean isBeingDeleted() {
    return json().path("metadata").hasNonNull("deletionTimestamp");
  }
}
