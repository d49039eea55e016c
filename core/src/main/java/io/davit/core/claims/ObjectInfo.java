package io.davit.core.claims;

import java.util.Map;
import java.util.Optional;

/**
 * A Kubernetes object as it was when it was read. Davit implements this interface and those that
 * extend it, which may gain default methods.
 */
public interface ObjectInfo {
  String name();

  /** Returns its namespace; empty for a class or a volume. */
  Optional<String> namespace();

  Map<String, String> labels();

  /** Returns the whole object as JSON, with every secret value masked. */
  String manifest();
}
