package io.davit.core;

import java.util.Map;

/**
 * The choices made so far for an unfinished volume, stored by whoever will finish or abandon it.
 */
public interface Intent {
  Map<String, String> choices();

  /** Stores a choice durably before it returns. */
  void remember(String key, String value);
}
