package io.davit.core.internal.manifests;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.internal.Spelling;
import io.davit.core.internal.objects.Json;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A mapping with known fields. One that is null counts as absent; an unknown one is refused. */
final class Fields implements Shape {
  private final Map<String, Shape> shapes = new LinkedHashMap<>();
  private final Set<String> required = new LinkedHashSet<>();
  private @Nullable Shape otherwise;

  Fields required(String name, Shape shape) {
    required.add(name);
    return optional(shape, name);
  }

  Fields optional(Shape shape, String... names) {
    for (String name : names) {
      shapes.put(name, shape);
    }
    return this;
  }

  /** Lets through any mapping whose name is not a slip for a known field. */
  Fields otherMappings(Shape shape) {
    otherwise = shape;
    return this;
  }

  @Override
  public JsonNode check(JsonNode value, Place place) {
    if (!value.isObject()) {
      return place.refuse("this takes a mapping, not " + Shape.describe(value));
    }
    ObjectNode clean = Json.object();
    Set<String> missing = new LinkedHashSet<>(required);
    for (Map.Entry<String, JsonNode> field : value.properties()) {
      String name = field.getKey();
      Shape shape = shapes.get(name);
      if (place.problems().isFull()) {
        return clean;
      }
      if (shape == null) {
        Optional<String> meant = Spelling.nearest(Problems.shown(name), shapes.keySet());
        // Sources have short names, so "iscsi" must not count as a slip for "csi".
        boolean slip = meant.filter(near -> near.length() > 3).isPresent();
        if (otherwise == null || slip || !field.getValue().isObject()) {
          meant.ifPresent(missing::remove);
          place.refuse(
              Spelling.unknown(
                  "field",
                  Problems.shown(name),
                  meant.isPresent() ? shapes.keySet() : meaningful()));
          continue;
        }
        shape = otherwise;
      }
      if (!field.getValue().isNull()) {
        missing.remove(name);
        JsonNode checked = shape.check(field.getValue(), place.field(name));
        if (!checked.isMissingNode()) {
          clean.set(name, checked);
        }
      }
    }
    missing.forEach(name -> place.field(name).refuse("this field is required"));
    return clean;
  }

  private List<String> meaningful() {
    return shapes.keySet().stream().filter(name -> !IGNORED.equals(shapes.get(name))).toList();
  }
}
