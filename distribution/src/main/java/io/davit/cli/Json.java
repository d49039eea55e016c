package io.davit.cli;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.PrettyPrinter;
import com.fasterxml.jackson.core.util.DefaultIndenter;
import com.fasterxml.jackson.core.util.DefaultPrettyPrinter;
import com.fasterxml.jackson.core.util.Separators;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.util.Collection;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The trees that commands print. An {@code ObjectMapper} is too slow to start. */
final class Json {
  private static final JsonFactory FACTORY = new JsonFactory();
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private Json() {}

  static ObjectNode object() {
    return NODES.objectNode();
  }

  /** Returns an array of trees as they are, and of anything else as its text. */
  static ArrayNode array(Collection<?> values) {
    return NODES
        .arrayNode()
        .addAll(
            values.stream()
                .map(value -> value instanceof JsonNode tree ? tree : NODES.textNode("" + value))
                .toList());
  }

  /** Reads a manifest that the API returned as text. */
  static ObjectNode parse(String manifest) {
    try (JsonParser tokens = FACTORY.createParser(manifest)) {
      tokens.nextToken();
      return (ObjectNode) tree(tokens);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static JsonNode tree(JsonParser tokens) throws IOException {
    return switch (tokens.currentToken()) {
      case START_OBJECT -> {
        ObjectNode fields = object();
        for (String name = tokens.nextFieldName(); name != null; name = tokens.nextFieldName()) {
          tokens.nextToken();
          fields.set(name, tree(tokens));
        }
        yield fields;
      }
      case START_ARRAY -> {
        ArrayNode items = NODES.arrayNode();
        while (!tokens.nextToken().isStructEnd()) {
          items.add(tree(tokens));
        }
        yield items;
      }
      case VALUE_STRING -> NODES.textNode(tokens.getText());
      case VALUE_NUMBER_INT -> NODES.numberNode(tokens.getBigIntegerValue());
      case VALUE_NUMBER_FLOAT -> NODES.numberNode(tokens.getDoubleValue());
      case VALUE_NULL -> NODES.nullNode();
      default -> NODES.booleanNode(tokens.getBooleanValue());
    };
  }

  /** Returns a tree on one line. */
  static String write(JsonNode tree) {
    return text(tree, null);
  }

  /** Returns a tree indented as kubectl indents it, with no final line break. */
  static String pretty(JsonNode tree) {
    Separators separators =
        Separators.createDefaultInstance()
            .withObjectFieldValueSpacing(Separators.Spacing.AFTER)
            .withArrayEmptySeparator("")
            .withObjectEmptySeparator("");
    return text(
        tree,
        new DefaultPrettyPrinter(separators)
            .withArrayIndenter(DefaultIndenter.SYSTEM_LINEFEED_INSTANCE));
  }

  private static String text(JsonNode tree, @Nullable PrettyPrinter layout) {
    StringWriter text = new StringWriter();
    try (JsonGenerator out = FACTORY.createGenerator(text).setPrettyPrinter(layout);
        JsonParser tokens = tree.traverse()) {
      tokens.nextToken();
      out.copyCurrentStructure(tokens);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }

  /** Spells a constant as the output does, as in {@code no-room}. */
  static String word(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
