package io.davit.core.internal.volumes;

import io.davit.core.Intent;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** An intent's choices during one call: read once, and written only when they change. */
final class Choices {
  private final Intent intent;
  private final Map<String, String> known;

  Choices(Intent intent) {
    this.intent = intent;
    known = new ConcurrentHashMap<>(intent.choices());
  }

  void remember(String key, String value) {
    if (!value.equals(known.get(key))) {
      intent.remember(key, value);
      known.put(key, value);
    }
  }

  Optional<String> recall(String key) {
    return Optional.ofNullable(known.get(key));
  }
}
