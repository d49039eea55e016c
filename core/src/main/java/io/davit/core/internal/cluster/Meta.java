package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.Json;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Reads an object's metadata. What is absent reads as empty. */
public final class Meta {
  private Meta() {}

  public static String name(JsonNode object) {
    return field(object, "name");
  }

  public static String namespace(JsonNode object) {
    return field(object, "namespace");
  }

  /** Returns {@code NAMESPACE/NAME}, or the name alone for an object with no namespace. */
  public static String key(JsonNode object) {
    return key(namespace(object), name(object));
  }

  public static String key(String namespace, String name) {
    return namespace.isEmpty() ? name : namespace + "/" + name;
  }

  public static String uid(JsonNode object) {
    return field(object, "uid");
  }

  public static String version(JsonNode object) {
    return field(object, "resourceVersion");
  }

  public static Optional<Instant> created(JsonNode object) {
    return Optional.of(field(object, "creationTimestamp"))
        .filter(time -> !time.isEmpty())
        .map(Instant::parse);
  }

  public static boolean isDeleting(JsonNode object) {
    return object.path("metadata").hasNonNull("deletionTimestamp");
  }

  public static String annotation(JsonNode object, String name) {
    return object.path("metadata").path("annotations").path(name).asText("");
  }

  public static Optional<String> label(JsonNode object, String name) {
    return Optional.ofNullable(object.path("metadata").path("labels").path(name).textValue());
  }

  public static List<String> finalizers(JsonNode object) {
    return Json.texts(object.path("metadata").path("finalizers"));
  }

  private static String field(JsonNode object, String name) {
    return object.path("metadata").path(name).asText("");
  }
}
