package io.davit.core.internal.objects;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** JSON trees without an {@code ObjectMapper}, which takes longer to start than a whole command. */
public final class Json {
  private static final JsonFactory FACTORY = new JsonFactory();
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private Json() {}

  public static ObjectNode object() {
    return NODES.objectNode();
  }

  public static ObjectNode object(Map<String, String> entries) {
    ObjectNode object = object();
    new TreeMap<>(entries).forEach(object::put);
    return object;
  }

  public static ArrayNode array(Collection<?> values) {
    ArrayNode array = NODES.arrayNode();
    for (Object value : values) {
      array.add(value instanceof JsonNode node ? node : NODES.textNode(value.toString()));
    }
    return array;
  }

  /** Returns a scalar as text, unless it is absent, null or empty. */
  public static Optional<String> text(JsonNode node) {
    return Optional.of(node.asText("")).filter(text -> !text.isEmpty());
  }

  public static List<String> texts(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).toList();
  }

  public static Map<String, String> textMap(JsonNode object) {
    Map<String, String> entries = new TreeMap<>();
    object.forEachEntry((key, value) -> entries.put(key, value.asText("")));
    return entries;
  }

  /** Returns an object as maps, lists and scalars, without its null fields. */
  public static Map<String, Object> plainMap(JsonNode object) {
    Map<String, Object> entries = new LinkedHashMap<>();
    object.forEachEntry(
        (key, value) -> {
          if (!value.isNull()) {
            entries.put(key, plain(value));
          }
        });
    return entries;
  }

  private static Object plain(JsonNode node) {
    return switch (node.getNodeType()) {
      case OBJECT -> plainMap(node);
      case ARRAY -> node.valueStream().map(Json::plain).toList();
      case BOOLEAN -> node.booleanValue();
      case NUMBER -> node.numberValue();
      default -> node.asText("");
    };
  }

  /** Reads an object that {@link #write} wrote. */
  public static ObjectNode parse(String text) {
    try (JsonParser parser = FACTORY.createParser(text)) {
      if (parser.nextToken() != JsonToken.START_OBJECT) {
        throw new IOException("not a JSON object");
      }
      return (ObjectNode) read(parser);
    } catch (IOException e) {
      throw ErrorKind.FAILED.error("a stored object is damaged").withCause(e);
    }
  }

  private static JsonNode read(JsonParser parser) throws IOException {
    switch (parser.currentToken()) {
      case START_OBJECT -> {
        ObjectNode object = object();
        while (parser.nextToken() != JsonToken.END_OBJECT) {
          String key = parser.currentName();
          parser.nextToken();
          object.set(key, read(parser));
        }
        return object;
      }
      case START_ARRAY -> {
        ArrayNode array = NODES.arrayNode();
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          array.add(read(parser));
        }
        return array;
      }
      default -> {
        return switch (parser.currentToken()) {
          case VALUE_NUMBER_INT -> NODES.numberNode(parser.getLongValue());
          case VALUE_NUMBER_FLOAT -> NODES.numberNode(parser.getDoubleValue());
          case VALUE_TRUE, VALUE_FALSE -> NODES.booleanNode(parser.getBooleanValue());
          case VALUE_NULL -> NODES.nullNode();
          default -> NODES.textNode(parser.getText());
        };
      }
    }
  }

  public static String write(JsonNode node) {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = FACTORY.createGenerator(text)) {
      emit(node, out);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  private static void emit(JsonNode node, JsonGenerator out) throws IOException {
    switch (node.getNodeType()) {
      case OBJECT -> {
        out.writeStartObject();
        for (Map.Entry<String, JsonNode> field : node.properties()) {
          out.writeFieldName(field.getKey());
          emit(field.getValue(), out);
        }
        out.writeEndObject();
      }
      case ARRAY -> {
        out.writeStartArray();
        for (JsonNode item : node) {
          emit(item, out);
        }
        out.writeEndArray();
      }
      case STRING -> out.writeString(node.textValue());
      case NUMBER -> out.writeNumber(node.asText());
      case BOOLEAN -> out.writeBoolean(node.booleanValue());
      default -> out.writeNull();
    }
  }
}
