package io.davit.core.internal.loading;

import java.util.Map;
import java.util.Optional;

/**
 * CSI drivers whose names a plugin has as aliases. In a cluster their volumes stay theirs, and so
 * do their classes unless the operator asks for a take-over.
 */
public final class OtherDrivers {
  public static final String AZURE_FILES = "file.csi.azure.com";

  private static final Map<String, String> PLUGIN_IDS = Map.of(AZURE_FILES, "azurefile");

  private OtherDrivers() {}

  public static boolean includes(String name) {
    return PLUGIN_IDS.containsKey(name);
  }

  /** Returns the id of the plugin that stands in for a driver, for when its jar is missing. */
  static Optional<String> pluginFor(String name) {
    return Optional.ofNullable(PLUGIN_IDS.get(name));
  }
}
