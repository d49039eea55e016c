package io.davit.core.internal.volumes;

import io.davit.api.CapacityReporter;
import io.davit.api.ErrorKind;
import io.davit.api.Parameters;
import io.davit.api.PluginInfo;
import io.davit.api.PoolRequest;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.PluginCall;
import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;

/** Asks a plugin about its pools. */
final class Pools {
  private Pools() {}

  static List<Room> roomFor(PluginCall call, VolumeSpec spec) {
    CapacityReporter reporter =
        call.plugin()
            .find(CapacityReporter.class)
            .orElseThrow(
                () ->
                    ErrorKind.UNSUPPORTED.error(
                        "plugin %s cannot tell how much room it has", call.plugin().id()));
    PoolRequest request = BackEndRequests.pools(call, spec);
    Optional<BigDecimal> overcommit = overcommit(call, request.parameters());
    return reporter.pools(request).stream()
        .<Room>map(pool -> new PoolRoom(pool, overcommit))
        .toList();
  }

  /** A plugin may have a parameter of its own by that name. */
  static boolean hasOvercommit(PluginInfo plugin) {
    return plugin.parameters().contains(CapacityReporter.OVERCOMMIT);
  }

  static Optional<BigDecimal> overcommit(PluginCall call, Parameters parameters) {
    return hasOvercommit(call.plugin().info())
        ? parameters.find(CapacityReporter.OVERCOMMIT)
        : Optional.empty();
  }
}
