package io.davit.core.internal.loading;

import io.davit.core.PluginStatus;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Says whether "no plugin has this name" can be trusted. A plugin's aliases are unknown until it
 * has loaded, and a look-up does not wait for a slow jar, since that would delay every name that
 * belongs to some other driver. So while any plugin is slow or broken, an unknown name may be its.
 */
public final class UnloadedPlugins {
  private UnloadedPlugins() {}

  /**
   * Returns the slow and broken plugins, but not one that is disabled or whose id another serves.
   */
  public static List<PluginStatus> among(List<PluginStatus> plugins) {
    Set<String> loaded =
        plugins.stream()
            .filter(plugin -> plugin.state() == PluginStatus.State.LOADED)
            .map(PluginStatus::id)
            .collect(Collectors.toSet());
    return plugins.stream()
        .filter(plugin -> plugin.state() == PluginStatus.State.FAILED)
        .filter(plugin -> !loaded.contains(plugin.id()))
        .toList();
  }
}
