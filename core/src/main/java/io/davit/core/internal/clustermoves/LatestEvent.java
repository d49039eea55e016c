package io.davit.core.internal.clustermoves;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.Json;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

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

  /**
   * Returns an object's events; none if they cannot be read.
   *
   * @param fields more terms of the field selector, each with a comma behind it
   */
  public static List<ObjectNode> all(MoveApi api, JsonNode object, String fields) {
    String all = fields + "involvedObject.uid=" + Meta.uid(object);
    try {
      return api.list(ApiResource.EVENT, Meta.namespace(object), "", all);
    } catch (StorageException e) {
      return List.of();
    }
  }

  public static String firstLine(JsonNode event) {
    return event.path("message").asText("").lines().findFirst().orElse("");
  }

  /** The two APIs for events keep the time in different fields. */
  public static Instant timeOf(JsonNode event) {
    return Stream.of("/series/lastObservedTime", "/lastTimestamp", "/eventTime")
        .flatMap(field -> Json.text(event.at(field)).stream())
        .map(Instant::parse)
        .findFirst()
        .orElse(Instant.EPOCH);
  }

  private static String find(
      MoveApi api, JsonNode object, String fields, Predicate<String> ofReason) {
    return all(api, object, fields).stream()
        .filter(event -> ofReason.test(event.path("reason").asText()))
        .max(Comparator.comparing(LatestEvent::timeOf))
        .map(LatestEvent::firstLine)
        .orElse("");
  }
}
