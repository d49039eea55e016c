package io.davit.core;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The choices made so far for an unfinished volume, stored by whoever will finish or abandon it.
 */
public interface Intent {
  /** Returns an intent that ends with this process, for tests. */
  static Intent inMemory() {
    Map<String, String> choices = new ConcurrentHashMap<>();
    return new Intent() {
      @Override
      public Map<String, String> choices() {
        return Map.copyOf(choices);
      }

      @Override
      public void remember(String key, String value) {
        choices.put(key, value);
      }
    };
  }

  Map<String, String> choices();

  /** Stores a choice durably before it returns. */
  void remember(String key, String value);
}
