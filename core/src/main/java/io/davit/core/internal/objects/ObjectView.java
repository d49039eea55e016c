package io.davit.core.internal.objects;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.claims.ObjectInfo;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** Shows an object to a host. The tree must hold no secret value, and must not change later. */
public class ObjectView implements ObjectInfo {
  private final KubeObject object;

  public ObjectView(JsonNode json) {
    object = () -> json;
  }

  @Override
  public final String name() {
    return object.name();
  }

  @Override
  public final Optional<String> namespace() {
    return Json.text(object.json().path("metadata").path("namespace"));
  }

  @Override
  public final Map<String, String> labels() {
    return object.labels();
  }

  @Override
  public final String manifest() {
    return Json.write(object.json());
  }

  @Override
  public final String toString() {
    String kind = object.json().path("kind").asText();
    return kind + " " + namespace().map(namespace -> namespace + "/").orElse("") + name();
  }

  /** Returns the constant for a word of Kubernetes, such as {@code Bound}. */
  static <E extends Enum<E>> E constant(Class<E> type, String word) {
    return Enum.valueOf(type, word.toUpperCase(Locale.ROOT));
  }
}
