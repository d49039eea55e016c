package io.davit.core.internal.objects;

import io.davit.api.Topology;
import io.davit.core.internal.support.Topologies;

/** The place that is one node, where a node-local plugin keeps its volumes. */
public final class NodeSegment {
  public static final String KEY = Topologies.NODE_KEY;

  private NodeSegment() {}

  public static Topology of(String nodeName) {
    return Topologies.ofNode(nodeName);
  }
}
