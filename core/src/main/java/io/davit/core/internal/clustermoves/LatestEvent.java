package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.Json;
import java.util.Comparator;
import java.util.function.Predicate;

/** Reads an object's latest event. That is empty text if it has none, or they cannot be read. */
public final class LatestEvent {
  private LatestEvent() {}

  public static String warning(MoveApi api, JsonNode object, Predicate<String> ofReason) {
    return find(api, object, "type=Warning,", ofReason);
  }

  /** Returns the latest warning, or else the latest event of any type. */
  public static String about(MoveApi api, JsonNode object) {
    String warning = warning(api, object, reason -> true);
    return warning.isEmpty() ? find(api, object, "", reason -> true) : warning;
  }

  private static String find(
      MoveApi api, JsonNode object, String fields, Predicate<String> ofReason) {
    String all = fields + "involvedObject.uid=" + Meta.uid(object);
    try {
      return api.list(ApiResource.EVENT, Meta.namespace(object), "", all).stream()
          .filter(event -> ofReason.test(event.path("reason").asText()))
          .max(Comparator.comparing(LatestEvent::timeOf))
          .map(event -> event.path("message").asText("").lines().findFirst().orElse(""))
          .orElse("");
    } catch (StorageException e) {
      return "";
    }
  }

  private static String timeOf(JsonNode event) {
    return Json.text(event.path("lastTimestamp")).orElse(event.path("eventTime").asText(""));
  }
}
