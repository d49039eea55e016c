package io.davit.core.internal.kubernetes;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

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
    List<String> names = new ArrayList<>();
    object.path("metadata").path("finalizers").forEach(name -> names.add(name.asText()));
    return names;
  }

  /** Returns a JSON object of strings as a map. */
  public static Map<String, String> strings(JsonNode map) {
    Map<String, String> values = new TreeMap<>();
    map.properties().forEach(entry -> values.put(entry.getKey(), entry.getValue().asText("")));
    return values;
  }

  private static String field(JsonNode object, String name) {
    return object.path("metadata").path(name).asText("");
  }
}
