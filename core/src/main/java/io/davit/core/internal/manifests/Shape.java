package io.davit.core.internal.manifests;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.internal.Spelling;
import io.davit.core.internal.objects.Json;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;

/** What a field may hold. Checking a value returns a clean copy, or nothing if it is dropped. */
@FunctionalInterface
interface Shape {
  /** A field in an object in a file, and where its problems are noted. */
  record Place(String object, String path, Problems problems) {
    Place field(String name) {
      return new Place(object, (path.isEmpty() ? "" : path + ".") + Problems.shown(name), problems);
    }

    Place item(int index) {
      return new Place(object, path + "[" + index + "]", problems);
    }

    JsonNode refuse(String problem) {
      problems.add(path.isEmpty() ? object : object + ": " + path, problem);
      return MissingNode.getInstance();
    }
  }

  /** Something that a cluster adds, and that means nothing here. */
  Shape IGNORED = (value, place) -> MissingNode.getInstance();

  Shape TEXT = scalar(TextNode::valueOf);

  Shape FLAG =
      scalar(text -> flag(text).orElseThrow(() -> ErrorKind.INVALID.error("write true or false")));

  /** Fields that only a plugin knows. Unquoted scalars get the type that kubectl gives them. */
  Shape ANY = Shape::any;

  JsonNode check(JsonNode value, Place place);

  static Shape scalar(Function<String, JsonNode> parser) {
    return (value, place) -> {
      if (value.isContainerNode()) {
        return place.refuse("this takes a single value, not " + describe(value));
      }
      try {
        return parser.apply(value.asText(""));
      } catch (StorageException refusal) {
        return place.refuse(Problems.printable(refusal.getMessage()));
      }
    };
  }

  /** Returns text that a check accepts. */
  static Shape text(Consumer<String> check) {
    return scalar(
        text -> {
          check.accept(text);
          return TextNode.valueOf(text);
        });
  }

  static Shape oneOf(String what, String... choices) {
    return text(text -> Spelling.choose(what, text, List.of(choices)));
  }

  static Shape listOf(Shape item) {
    return (value, place) -> {
      if (!value.isArray()) {
        return place.refuse("this takes a list, not " + describe(value));
      }
      ArrayNode clean = Json.array(List.of());
      for (int i = 0; i < value.size() && !place.problems().isFull(); i++) {
        clean.add(item.check(value.get(i), place.item(i)));
      }
      return clean;
    };
  }

  static Shape mapOf(Shape key, Shape entry) {
    return (value, place) -> {
      if (!value.isObject()) {
        return place.refuse("this takes a mapping, not " + describe(value));
      }
      ObjectNode clean = Json.object();
      for (Map.Entry<String, JsonNode> field : value.properties()) {
        if (!place.problems().isFull()) {
          Place inner = place.field(field.getKey());
          key.check(TextNode.valueOf(field.getKey()), inner);
          clean.set(field.getKey(), entry.check(field.getValue(), inner));
        }
      }
      return clean;
    };
  }

  /** Returns this shape with a further rule, which is tried only on a value that fits. */
  default Shape and(BiConsumer<JsonNode, Place> rule) {
    return (value, place) -> {
      int before = place.problems().count();
      JsonNode clean = check(value, place);
      if (place.problems().count() == before) {
        rule.accept(clean, place);
      }
      return clean;
    };
  }

  static String describe(JsonNode value) {
    return switch (value.getNodeType()) {
      case ARRAY -> "a list";
      case OBJECT -> "a mapping";
      case NULL -> "nothing";
      default -> "a single value";
    };
  }

  private static JsonNode any(JsonNode value, Place place) {
    if (value.isContainerNode()) {
      return (value.isArray() ? listOf(ANY) : mapOf(TEXT, ANY)).check(value, place);
    }
    if (!(value instanceof Unquoted)) {
      return value;
    }
    String text = value.asText();
    return text.matches("0|-?[1-9]\\d{0,17}")
        ? LongNode.valueOf(Long.parseLong(text))
        : flag(text).orElse(TextNode.valueOf(text));
  }

  private static Optional<JsonNode> flag(String text) {
    return switch (text.toLowerCase(Locale.ROOT)) {
      case "true", "yes", "on" -> Optional.of(BooleanNode.TRUE);
      case "false", "no", "off" -> Optional.of(BooleanNode.FALSE);
      default -> Optional.empty();
    };
  }
}
