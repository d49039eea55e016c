package io.davit.plugins.azurefile.sdk;

import com.azure.json.JsonProviders;
import com.azure.json.JsonReader;
import io.davit.api.host.HttpResponse;
import java.io.IOException;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Reads flat JSON objects that may hold secrets, so its errors quote nothing. */
public final class Json {
  private Json() {}

  /** Keeps a broken reply from the SDK, whose parser would quote it, keys and all, in a log. */
  static HttpResponse wellFormed(HttpResponse reply) {
    if (reply.status() < 300 && !reply.text().isEmpty() && fields(reply.text()).isEmpty()) {
      throw new IllegalStateException("the reply is not a JSON object");
    }
    return reply;
  }

  /**
   * Returns an object's texts, numbers and booleans that are not empty, by names that ignore case.
   * Anything but an object gives no result.
   */
  public static Optional<Map<String, String>> fields(String text) {
    return tree(text).filter(Map.class::isInstance).map(Json::fieldsOf);
  }

  /** Returns maps, lists and plain values; empty if the text is not JSON. */
  static Optional<Object> tree(String text) {
    try (JsonReader reader = JsonProviders.createReader(text)) {
      return Optional.ofNullable(reader.readUntyped());
    } catch (IOException | RuntimeException e) {
      return Optional.empty();
    }
  }

  /** Like {@link #fields}, for a part of a {@link #tree}. Anything but an object has none. */
  static Map<String, String> fieldsOf(@Nullable Object node) {
    Map<String, String> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    if (node instanceof Map<?, ?> object) {
      object.forEach(
          (name, value) -> {
            boolean plain =
                value instanceof String || value instanceof Number || value instanceof Boolean;
            if (plain && !value.toString().isBlank()) {
              fields.put(name.toString(), value.toString());
            }
          });
    }
    return fields;
  }
}
