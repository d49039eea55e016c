package io.davit.core.internal.cluster;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.Map;

/**
 * What every intent's ConfigMap holds, whether it is for a volume or for a snapshot.
 *
 * @param <S> the implementing type
 */
public interface IntentData<S extends IntentData<S>> {
  /** Returns the name that its volume or snapshot gets on the back end. */
  String name();

  /** Returns what the plugin has asked to remember. */
  Map<String, String> choices();

  /** Returns whether its removal has begun, after which it is never finished. */
  boolean abandoned();

  S with(Map<String, String> choices, boolean abandoned);

  ObjectNode toConfigMap(String namespace);
}
