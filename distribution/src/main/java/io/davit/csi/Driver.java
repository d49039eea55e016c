package io.davit.csi;

import io.davit.api.AccessMode;
import io.davit.api.PluginInfo;
import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;
import java.util.Map;

/**
 * A plugin as a CSI driver. It is looked up at each call, so that a new version of it takes over
 * behind the same socket.
 */
record Driver(Davit runtime, String id, String name, Calls calls, Map<String, String> segments) {
  Driver(Davit runtime, PluginStatus plugin) {
    this(runtime, plugin, Map.of());
  }

  /** The segments are those that an administrator gives this node, beside the plugin's own. */
  Driver(Davit runtime, PluginStatus plugin, Map<String, String> segments) {
    this(
        runtime,
        plugin.id(),
        plugin.info().driverName(),
        new Calls(plugin.info().driverName()),
        Map.copyOf(segments));
  }

  DriverTopology topology() {
    return new DriverTopology(this);
  }

  PluginStatus plugin() {
    return runtime.plugin(id);
  }

  PluginInfo info() {
    return plugin().info();
  }

  boolean can(Capability capability) {
    return plugin().capabilities().contains(capability);
  }

  /** Returns whether a volume can be kept to one target, as ReadWriteOncePod asks. */
  boolean tellsWritersApart() {
    return info().accessModes().contains(AccessMode.READ_WRITE_ONCE_POD);
  }
}
