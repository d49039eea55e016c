package io.davit.plugins.glusterfs;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.host.HttpResponse;
import java.io.IOException;
import java.util.List;
import java.util.regex.Pattern;

/** A JSON reply. A field that is missing or malformed makes the whole reply unexpected. */
record HeketiJson(HttpResponse reply, JsonNode node) {
  private static final Pattern ID = Pattern.compile("\\p{XDigit}{32}");

  /** Loaded on first use, since mounting needs no JSON. */
  private static final class Mapper {
    static final ObjectMapper INSTANCE = new ObjectMapper();
  }

  static boolean isId(String text) {
    return ID.matcher(text).matches();
  }

  static ObjectNode object() {
    return JsonNodeFactory.instance.objectNode();
  }

  static byte[] bytes(JsonNode json) {
    return json.toString().getBytes(UTF_8);
  }

  static HeketiJson of(HttpResponse reply) {
    if (reply.status() != 200) {
      throw HeketiErrors.unexpected(reply);
    }
    try {
      return new HeketiJson(reply, Mapper.INSTANCE.readTree(reply.body()));
    } catch (IOException e) {
      throw HeketiErrors.unexpected(reply);
    }
  }

  /** Reads only the fields of a record, for a reply that is too large to hold as a tree. */
  static <T extends Record> T bind(HttpResponse reply, Class<T> type) {
    if (reply.status() != 200) {
      throw HeketiErrors.unexpected(reply);
    }
    try {
      return Mapper.INSTANCE
          .readerFor(type)
          .without(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
          .readValue(reply.body());
    } catch (IOException e) {
      throw HeketiErrors.unexpected(reply);
    }
  }

  HeketiJson at(String pointer) {
    return new HeketiJson(reply, node.at(pointer));
  }

  String text() {
    require(node.isTextual());
    return node.asText();
  }

  String id() {
    require(isId(text()));
    return text();
  }

  int number(int min) {
    require(node.isInt() && node.asInt() >= min);
    return node.asInt();
  }

  /** Returns a size in KiB, which is small enough to be added up. */
  long amount() {
    require(node.isIntegralNumber() && node.canConvertToLong());
    require(node.asLong() >= 0 && node.asLong() < 1L << 50);
    return node.asLong();
  }

  /** Go writes an empty list as null. */
  List<HeketiJson> elements() {
    require(node.isArray() || node.isNull());
    return node.valueStream().map(element -> new HeketiJson(reply, element)).toList();
  }

  List<String> ids() {
    return elements().stream().map(HeketiJson::id).toList();
  }

  void require(boolean condition) {
    if (!condition) {
      throw HeketiErrors.unexpected(reply);
    }
  }
}
