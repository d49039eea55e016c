package io.davit.core.internal.objects;

import io.davit.api.Names;
import io.davit.api.Topology;

/** The place that is one node, where a node-local plugin keeps its volumes. */
public final class NodeSegment {
  public static final String KEY = "topology.davit.io/node";

  private static final int MAX_LABEL_LENGTH = 63;

  private NodeSegment() {}

  /** A name that is too long for a label is cut, and gains a digest. */
  public static Topology of(String nodeName) {
    boolean fits =
        nodeName.length() <= MAX_LABEL_LENGTH && nodeName.matches("[a-z0-9]([-.a-z0-9]*[a-z0-9])?");
    return Topology.of(KEY, fits ? nodeName : Names.safe(nodeName, MAX_LABEL_LENGTH));
  }
}
