package io.davit.csi;

import io.davit.api.AccessMode;
import io.davit.api.PluginInfo;
import io.davit.core.Capability;
import io.davit.core.Davit;
import io.davit.core.PluginStatus;

/**
 * A plugin as a CSI driver. It is looked up at each call, so that a new version of it takes over
 * behind the same socket.
 */
record Driver(Davit runtime, String id, String name, Calls calls) {
  Driver(Davit runtime, PluginStatus plugin) {
    this(runtime, plugin.id(), plugin.info().driverName(), new Calls(plugin.info().driverName()));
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
