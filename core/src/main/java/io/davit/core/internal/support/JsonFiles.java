package io.davit.core.internal.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ErrorKind;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** Private files that hold one JSON object with a format version. */
public final class JsonFiles {
  private static final int VERSION = 1;
  private static final ObjectMapper JSON = new ObjectMapper();

  private JsonFiles() {}

  public static ObjectNode create() {
    return JSON.createObjectNode().put("version", VERSION);
  }

  public static void write(Path file, ObjectNode content) {
    PrivateFiles.write(file, (content.toPrettyString() + "\n").getBytes(UTF_8));
  }

  public static Optional<JsonNode> read(Path file) {
    return read(file, VERSION);
  }

  /** Reads a file whose format has versions up to this one. */
  public static Optional<JsonNode> read(Path file, int newest) {
    return PrivateFiles.read(file).map(bytes -> parse(file, bytes, newest));
  }

  public static void put(ObjectNode parent, String field, Map<String, String> values) {
    new TreeMap<>(values).forEach(parent.putObject(field)::put);
  }

  public static Map<String, String> map(JsonNode object) {
    Map<String, String> values = new LinkedHashMap<>();
    object.properties().forEach(entry -> values.put(entry.getKey(), entry.getValue().asText()));
    return values;
  }

  public static List<String> list(JsonNode array) {
    List<String> values = new ArrayList<>();
    array.forEach(value -> values.add(value.asText()));
    return values;
  }

  private static JsonNode parse(Path file, byte[] bytes, int newest) {
    JsonNode content;
    try {
      content = JSON.readTree(bytes);
    } catch (IOException e) {
      // The parser's message would quote the file, which may hold a secret.
      content = JSON.missingNode();
    }
    int version = content.path("version").asInt();
    if (version > newest) {
      throw ErrorKind.UNSUPPORTED.error("%s was written by a newer Davit: upgrade", file);
    }
    if (version < VERSION) {
      throw ErrorKind.FAILED.error("%s is damaged: restore or remove it", file);
    }
    return content;
  }
}
