package io.davit.core.internal.audit;

import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.core.Davit;
import io.davit.core.Volumes;
import io.davit.core.claims.Finding;
import io.davit.core.internal.nodecalls.NodeVolumes;
import java.util.List;
import java.util.Optional;

/**
 * How an audit reaches the back ends: from this machine, or also through the nodes' agents.
 *
 * @param obstacle why the agents cannot be called, although the cluster has them
 */
record AuditReach(
    Davit runtime, Optional<NodeVolumes> agents, Optional<StorageException> obstacle) {
  Volumes volumes() {
    return agents.isPresent() ? agents.get() : runtime;
  }

  boolean asksAgentsAbout(String plugin) {
    return agents.filter(view -> view.isNodeLocal(plugin)).isPresent();
  }

  /** Returns a place, or for a node-local plugin the same place on each of its nodes. */
  List<SearchPlace> spread(SearchPlace place, Findings findings) {
    String plugin = place.request().provisioner();
    boolean nodeLocal =
        runtime.findPlugin(plugin).filter(found -> found.info().isNodeLocal()).isPresent();
    if (!nodeLocal || (agents.isEmpty() && obstacle.isEmpty())) {
      return List.of(place);
    }
    try {
      NodeVolumes view = agents.orElseThrow(obstacle::orElseThrow);
      List<Topology> allowed = place.request().requisiteTopologies();
      return view.nodesOf(plugin).stream()
          .map(node -> place.onNode(node, view.nodes().allows(allowed, node)))
          .toList();
    } catch (StorageException e) {
      findings.add(
          new Observation(
              Finding.Verdict.UNREACHABLE,
              findings.pluginId(plugin),
              place.label(),
              "",
              "no node was searched: " + e.getMessage(),
              false));
      return List.of();
    }
  }
}
