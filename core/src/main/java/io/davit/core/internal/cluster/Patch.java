package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Sizes;
import io.davit.core.internal.objects.Json;
import java.util.Collection;
import org.jspecify.annotations.Nullable;

/** Builds a JSON merge patch. */
public final class Patch {
  private final ObjectNode json = Json.object();

  /** Sets an annotation, or with null removes it. */
  public Patch annotation(String name, @Nullable String value) {
    json.withObjectProperty("metadata").withObjectProperty("annotations").put(name, value);
    return this;
  }

  public Patch label(String name, String value) {
    json.withObjectProperty("metadata").withObjectProperty("labels").put(name, value);
    return this;
  }

  public Patch finalizers(Collection<String> all) {
    json.withObjectProperty("metadata").set("finalizers", Json.array(all));
    return this;
  }

  /** Sets a volume's capacity. */
  public Patch capacity(long bytes) {
    json.withObjectProperty("spec").putObject("capacity").put("storage", Sizes.format(bytes));
    return this;
  }

  /** Returns the patch that turns one tree into another. */
  public static ObjectNode between(JsonNode from, JsonNode to) {
    ObjectNode patch = Json.object();
    from.propertyStream()
        .filter(field -> !to.has(field.getKey()))
        .forEach(field -> patch.putNull(field.getKey()));
    to.forEachEntry(
        (name, value) -> {
          JsonNode old = from.path(name);
          if (!value.equals(old)) {
            patch.set(name, value.isObject() && old.isObject() ? between(old, value) : value);
          }
        });
    return patch;
  }

  public ObjectNode json() {
    return json;
  }
}
