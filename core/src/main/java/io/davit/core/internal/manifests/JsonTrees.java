package io.davit.core.internal.manifests;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import io.davit.api.ErrorKind;
import io.davit.core.internal.objects.Json;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;

/** Reads one JSON value or several in a row. */
final class JsonTrees extends Trees {
  boolean syntaxFailed;

  JsonTrees(Budget budget) {
    super(budget);
  }

  @Override
  void read(String text) {
    JsonFactory factory =
        JsonFactory.builder()
            .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
            .enable(JsonReadFeature.ALLOW_JAVA_COMMENTS, JsonReadFeature.ALLOW_TRAILING_COMMA)
            .build();
    try (JsonParser parser = factory.createParser(text)) {
      while (parser.nextToken() != null) {
        int firstLine = parser.currentTokenLocation().getLineNr();
        addDocument(value(parser, 1), firstLine);
      }
    } catch (JsonProcessingException e) {
      syntaxFailed = true;
      line = e.getLocation() == null ? line : e.getLocation().getLineNr();
      // Jackson quotes a bare word, which may be a key that lost its quotes.
      String problem =
          e.getOriginalMessage()
              .replaceAll("(?s)(token) '.*?'", "$1")
              .replaceAll("(?s) \\((start marker|for \\w+ starting) at .*", "");
      throw ErrorKind.INVALID.error("this is not valid JSON: %s", problem);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private JsonNode value(JsonParser parser, int depth) throws IOException {
    line = parser.currentTokenLocation().getLineNr();
    budget.spendValue(depth);
    return switch (parser.currentToken()) {
      case START_OBJECT -> object(parser, depth);
      case START_ARRAY -> array(parser, depth);
      case VALUE_NULL -> NullNode.getInstance();
      case VALUE_STRING -> TextNode.valueOf(parser.getText());
      default -> new Unquoted(parser.getText());
    };
  }

  private JsonNode object(JsonParser parser, int depth) throws IOException {
    int firstLine = line;
    ObjectNode object = Json.object();
    while (parser.nextToken() != JsonToken.END_OBJECT) {
      line = parser.currentTokenLocation().getLineNr();
      String key = parser.currentName();
      checkKey(object, key, depth);
      parser.nextToken();
      object.set(key, value(parser, depth + 1));
    }
    return finished(object, firstLine);
  }

  private JsonNode array(JsonParser parser, int depth) throws IOException {
    ArrayNode array = Json.array(List.of());
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      array.add(value(parser, depth + 1));
    }
    return array;
  }
}
