package io.davit.standin.heketi;

import java.util.List;
import java.util.Map;

/** A Gluster cluster: the storage addresses of each node by its id, and the space it has. */
record Cluster(String id, Map<String, List<String>> nodes, long capacityGib) {
  /** Returns the first storage address of each node, which is what Heketi tells clients. */
  List<String> hosts() {
    return nodes.values().stream().map(addresses -> addresses.get(0)).toList();
  }
}
