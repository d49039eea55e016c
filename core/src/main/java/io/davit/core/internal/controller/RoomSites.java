package io.davit.core.internal.controller;

import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.core.Capability;
import io.davit.core.PluginStatus;
import io.davit.core.internal.controller.NodeWatches.DriverNode;
import io.davit.core.internal.controller.PolledRooms.Site;
import io.davit.core.internal.objects.ClassObject;
import io.davit.core.internal.support.Topologies;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Says from where each class's room is to be asked for. One thread uses it. */
final class RoomSites {
  private static final Logger LOG = LoggerFactory.getLogger(RoomSites.class);

  private final ReconcileContext context;
  private final Runnable nodesListed;
  private boolean watching;
  private boolean warned;

  RoomSites(ReconcileContext context, Runnable nodesListed) {
    this.context = context;
    this.nodesListed = nodesListed;
  }

  /** Returns whether a plugin's room depends on the node. */
  static boolean differ(PluginStatus plugin, ControllerSettings settings) {
    return areNodes(plugin, settings) || plugin.capabilities().contains(Capability.LOCATE_NODE);
  }

  static boolean areNodes(PluginStatus plugin, ControllerSettings settings) {
    return plugin.info().isNodeLocal() && settings.nodeCalls();
  }

  /** Returns a class's sites; empty until the nodes have been listed. */
  Optional<List<Site>> of(ClassObject storageClass, PluginStatus plugin) {
    if (!differ(plugin, context.settings()) || !watchNodes()) {
      return Optional.of(List.of(Site.EVERYWHERE));
    }
    NodeWatches nodes = context.state().nodes;
    if (!nodes.start().isDone()) {
      return Optional.empty();
    }
    return Optional.of(
        nodes.running(plugin.info().driverName()).stream()
            .filter(allowedBy(storageClass))
            .flatMap(node -> siteOf(node, plugin).stream())
            .distinct()
            .toList());
  }

  private boolean watchNodes() {
    NodeWatches nodes = context.state().nodes;
    if (!watching && nodes.isAllowed()) {
      watching = true;
      Future<?> unused = nodes.start().thenRun(nodesListed);
    } else if (!watching && !warned) {
      warned = true;
      LOG.warn(
          "the room on each node is not known until the controller's role may watch nodes and csinodes; upgrade the chart");
    }
    return watching;
  }

  private Optional<Site> siteOf(DriverNode node, PluginStatus plugin) {
    if (areNodes(plugin, context.settings())) {
      return Optional.of(Site.onNode(node.name()));
    }
    return node.place().map(place -> new Site(Optional.of(place), Optional.empty()));
  }

  /** A class whose places are invalid is offered everywhere, so that its claims hear of it. */
  private static Predicate<DriverNode> allowedBy(ClassObject storageClass) {
    try {
      List<Topology> places = storageClass.allowedTopologies();
      return node -> Topologies.include(places, node.labels());
    } catch (StorageException refusedWhenItIsProvisioned) {
      return node -> true;
    }
  }
}
