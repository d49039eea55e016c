package io.davit.standin.azure;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * A request, read whole. Header names are in lower case, and the body has a byte to a character.
 */
record Incoming(
    String method,
    String path,
    SortedMap<String, String> query,
    SortedMap<String, String> headers,
    String body) {
  static final String METADATA = "x-ms-meta-";

  static Incoming read(HttpExchange exchange) throws IOException {
    SortedMap<String, String> headers = new TreeMap<>();
    exchange
        .getRequestHeaders()
        .forEach(
            (name, values) -> headers.put(name.toLowerCase(Locale.ROOT), String.join(",", values)));
    URI uri = exchange.getRequestURI();
    return new Incoming(
        exchange.getRequestMethod(),
        uri.getRawPath(),
        decode(Objects.toString(uri.getRawQuery(), "")),
        headers,
        new String(exchange.getRequestBody().readAllBytes(), ISO_8859_1));
  }

  static SortedMap<String, String> decode(String form) {
    SortedMap<String, String> fields = new TreeMap<>();
    for (String pair : form.split("&")) {
      String[] parts = pair.split("=", 2);
      if (parts.length == 2) {
        fields.put(URLDecoder.decode(parts[0], UTF_8), URLDecoder.decode(parts[1], UTF_8));
      }
    }
    return fields;
  }

  String header(String name) {
    return headers.getOrDefault(name, "");
  }

  String parameter(String name) {
    return query.getOrDefault(name, "");
  }

  Map<String, String> metadata() {
    return headers.keySet().stream()
        .filter(name -> name.startsWith(METADATA))
        .collect(Collectors.toMap(name -> name.substring(METADATA.length()), this::header));
  }

  JsonNode json() {
    Refusal.require(
        header("content-type").startsWith("application/json"), 415, "UnsupportedMediaType");
    try {
      return Reply.JSON.readTree(body.getBytes(ISO_8859_1));
    } catch (IOException e) {
      throw new Refusal(400, "InvalidRequestContent");
    }
  }
}
