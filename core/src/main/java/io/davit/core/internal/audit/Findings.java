package io.davit.core.internal.audit;

import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import io.davit.core.claims.Finding;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** What one audit has found so far. Several threads add to it. */
final class Findings {
  private final Davit runtime;
  private final Set<Finding> all = ConcurrentHashMap.newKeySet();
  private final Map<String, String> pluginIds = new ConcurrentHashMap<>();

  Findings(Davit runtime) {
    this.runtime = runtime;
  }

  void add(Finding finding) {
    all.add(finding);
  }

  Set<Finding> all() {
    return all;
  }

  VolumeId idOf(Inventory.Entry volume) {
    return new VolumeId(pluginId(volume.origin().driver()), volume.handle());
  }

  /** Returns the id under which a driver or an alias is reported, or the name if none is known. */
  String pluginId(String name) {
    return pluginIds.computeIfAbsent(
        name, unused -> runtime.findPlugin(name).map(PluginStatus::id).orElse(name));
  }
}
