package io.davit.standin.azure;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;

/** An answer to send. */
record Reply(int status, Map<String, String> headers, String body) {
  static final ObjectMapper JSON = new ObjectMapper();

  static Reply empty(int status) {
    return new Reply(status, Map.of(), "");
  }

  /** Takes a byte from each character. */
  static Reply bytes(int status, String content) {
    return new Reply(status, Map.of("Content-Type", Item.BINARY), content);
  }

  static Reply json(int status, Object value) {
    return new Reply(
        status, Map.of("Content-Type", "application/json"), JSON.valueToTree(value).toString());
  }

  static Reply xml(int status, String element) {
    return new Reply(
        status,
        Map.of("Content-Type", "application/xml"),
        "<?xml version=\"1.0\" encoding=\"utf-8\"?>" + element);
  }

  Reply with(String header, Object value) {
    Map<String, String> more = new HashMap<>(headers);
    more.put(header, value.toString());
    return new Reply(status, more, body);
  }

  void send(HttpExchange exchange) throws IOException {
    headers.forEach(exchange.getResponseHeaders()::set);
    String sent = exchange.getRequestMethod().equals("HEAD") ? "" : body;
    byte[] bytes =
        sent.getBytes(Item.BINARY.equals(headers.get("Content-Type")) ? ISO_8859_1 : UTF_8);
    exchange.sendResponseHeaders(status, bytes.length == 0 ? -1 : bytes.length);
    if (bytes.length > 0) {
      exchange.getResponseBody().write(bytes);
    }
  }
}
