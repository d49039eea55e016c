package io.davit.standin.heketi;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** The body of {@code POST /volumes}, after Heketi's checks. */
record Order(
    String name,
    long sizeGib,
    long gid,
    String durability,
    List<String> clusters,
    List<String> options) {

  static Order read(String body) {
    JsonNode json = parse(body, "size", "gid");
    long size = positive(json, "size");
    String name = json.path("name").asText();
    Refusal.when(
        !name.matches("[a-zA-Z0-9_-]*"),
        400,
        "validation failed: name: must be in a valid format.");
    long gid = json.path("gid").asLong();
    Refusal.when(gid < 0, 400, "Bad group id less than zero");
    Refusal.when(gid >= Integer.MAX_VALUE, 400, "Bad group id equal or greater than 2**32");
    double factor = json.at("/snapshot/factor").asDouble();
    Refusal.when(
        json.at("/snapshot/enable").asBoolean() && (factor < 1 || factor > 100),
        400,
        "Invalid snapshot factor");
    return new Order(
        name,
        size,
        gid,
        durability(json.path("durability"), size),
        texts(json.path("clusters")),
        texts(json.path("glustervolumeoptions")));
  }

  /** Reads the body of {@code POST /volumes/ID/expand}. */
  static long readExpansion(String body) {
    return positive(parse(body, "expand_size"), "expand_size");
  }

  private static JsonNode parse(String body, String... integers) {
    try {
      JsonNode json = Reply.JSON.readTree(body);
      if (json.isObject()
          && Stream.of(integers).allMatch(f -> !json.has(f) || json.get(f).isIntegralNumber())) {
        return json;
      }
    } catch (IOException e) {
      throw new Refusal(422, "request unable to be parsed");
    }
    throw new Refusal(422, "request unable to be parsed");
  }

  private static long positive(JsonNode json, String field) {
    long value = json.path(field).asLong();
    String why = value == 0 ? "cannot be blank" : "must be no less than 1";
    Refusal.when(value < 1, 400, "validation failed: " + field + ": " + why + ".");
    return value;
  }

  private static String durability(JsonNode json, long size) {
    return switch (json.path("type").asText()) {
      case "", "none" -> "none";
      case "replicate" -> {
        int copies = json.at("/replicate/replica").asInt();
        Refusal.when(copies > 3, 400, "Invalid replica value");
        yield "replicate:" + (copies == 0 ? 2 : copies);
      }
      case "disperse" -> {
        int data = json.at("/disperse/data").asInt();
        String shape = data + "+" + json.at("/disperse/redundancy").asInt();
        Refusal.when(
            !List.of("2+1", "4+2", "8+3", "8+4").contains(shape),
            400,
            "Invalid dispersion combination: " + shape);
        Refusal.when(
            size < data,
            400,
            "Requested volume size (%d GB) is smaller than the minimum supported volume size (%d)"
                .formatted(size, data << 20));
        yield "disperse:" + shape.replace('+', ':');
      }
      default -> throw new Refusal(400, "Unknown durability type");
    };
  }

  private static List<String> texts(JsonNode array) {
    return array.valueStream().map(JsonNode::asText).toList();
  }
}
