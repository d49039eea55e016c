package io.davit.standin.heketi;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.util.Map;

/** An HTTP answer. */
record Reply(int status, Map<String, String> headers, String body) {
  static final ObjectMapper JSON = new ObjectMapper();

  static Reply text(int status, String text) {
    return new Reply(status, Map.of("Content-Type", "text/plain; charset=utf-8"), text + "\n");
  }

  static Reply json(Object value) {
    return new Reply(
        200,
        Map.of("Content-Type", "application/json; charset=UTF-8"),
        JSON.valueToTree(value) + "\n");
  }

  static Reply located(int status, String location) {
    return new Reply(status, Map.of("Location", location), "");
  }
}
