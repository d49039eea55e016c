package io.davit.core.internal.catalog;

import io.davit.api.Volume;
import java.util.Map;
import java.util.TreeMap;

/** The annotations with which an administrator corrects what a volume has recorded. */
final class Overrides {
  private Overrides() {}

  static Map<String, String> in(Map<String, String> annotations) {
    Map<String, String> overrides = new TreeMap<>(annotations);
    overrides.keySet().removeIf(name -> !name.startsWith(Volume.OVERRIDE_PREFIX));
    return overrides;
  }
}
