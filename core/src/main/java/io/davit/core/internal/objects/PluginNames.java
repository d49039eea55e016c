package io.davit.core.internal.objects;

import io.davit.core.Davit;
import java.util.Set;
import java.util.TreeSet;

/** A volume's object may name its plugin by id, by driver name or by an alias. */
public final class PluginNames {
  private PluginNames() {}

  /** Returns every name of the plugin that has this one; just this one if there is none. */
  public static Set<String> of(Davit runtime, String name) {
    Set<String> names = new TreeSet<>(Set.of(name));
    runtime
        .findPlugin(name)
        .ifPresent(
            plugin -> {
              names.add(plugin.id());
              names.add(plugin.info().driverName());
              names.addAll(plugin.info().aliases());
            });
    return names;
  }
}
