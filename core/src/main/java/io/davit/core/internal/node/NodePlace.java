package io.davit.core.internal.node;

import io.davit.api.NodeLocator;
import io.davit.api.Topology;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.support.Topologies;
import java.util.Optional;
import java.util.stream.Stream;

/** Where this node is, for one plugin. */
final class NodePlace {
  private NodePlace() {}

  static Optional<Topology> of(PluginCall call) {
    Stream<Topology> located =
        call.plugin().find(NodeLocator.class).stream()
            .map(locator -> locator.locateNode(call.request()));
    Stream<Topology> own =
        call.plugin().info().isNodeLocal()
            ? Stream.of(Topologies.ofNode(call.host().nodeName()))
            : Stream.empty();
    return Stream.concat(located, own).reduce(Topologies::within);
  }
}
