package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import io.davit.api.Parameters;
import io.davit.api.Pool;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * Turns the room on Heketi's devices into room for one class's volumes. That depends on the class's
 * durability and snapshot factor, so a pool's name has them too.
 */
record HeketiSpace(HeketiClient heketi, Parameters parameters) {
  private static final long KIB = 1024;

  /** Heketi adds half a percent to each brick, for the metadata of its thin pool. */
  private static final double METADATA = 1.005;

  /** Returns a pool for each cluster that the class may use, at one request for each node. */
  List<Pool> pools() {
    List<String> wanted = parameters.find(ClassParameters.CLUSTER_IDS).orElse(List.of());
    List<String> known = heketi.listClusters();
    HeketiClient.requireKnown(wanted, known);
    Optional<HeketiDump> dump = dump();
    List<Pool> pools = new ArrayList<>();
    for (String cluster : wanted.isEmpty() ? known : wanted) {
      Pool.Builder pool = Pool.builder(name(cluster));
      dump.ifPresent(all -> pool.promisedBytes(all.gibIn(cluster) * Sizes.GIB));
      if (!hasArbiter()) {
        List<HeketiJson> nodes = onlineNodes(cluster);
        pool.totalBytes(usableBytes(nodes, "total")).freeBytes(usableBytes(nodes, "free"));
      }
      pools.add(pool.build());
    }
    return pools;
  }

  /** Only the dump has all volumes' sizes in one answer, and a proxy may block it. */
  private Optional<HeketiDump> dump() {
    try {
      return heketi.operations().dump();
    } catch (StorageException e) {
      if (e.kind() == ErrorKind.BUSY) {
        throw e;
      }
      return Optional.empty();
    }
  }

  /** An arbiter's brick holds no data, and its size depends on the server's settings. */
  private boolean hasArbiter() {
    return parameters.find(ClassParameters.VOLUME_OPTIONS).orElse(List.of()).stream()
        .anyMatch(option -> option.matches("user\\.heketi\\.arbiter (?i:1|t|true)"));
  }

  private List<HeketiJson> onlineNodes(String id) {
    HeketiJson cluster = HeketiJson.of(heketi.connection().get("/clusters/" + id));
    // A cluster can be kept for block volumes. Old servers have no such flag.
    if (!cluster.node().path("file").asBoolean(true)) {
      return List.of();
    }
    return cluster.at("/nodes").ids().stream()
        .map(node -> HeketiJson.of(heketi.connection().get("/nodes/" + node)))
        .filter(HeketiSpace::isOnline)
        .toList();
  }

  private long usableBytes(List<HeketiJson> nodes, String figure) {
    Durability durability = parameters.get(ClassParameters.VOLUME_TYPE);
    List<Long> kib = nodes.stream().map(node -> kibOn(node, figure)).toList();
    double bytes =
        (double) largestBrick(kib, durability.bricksInASet())
            * KIB
            * durability.minimumGib()
            / (parameters.get(ClassParameters.SNAP_FACTOR).doubleValue() * METADATA);
    long gib = (long) bytes / Sizes.GIB;
    return gib < durability.minimumGib() ? 0 : gib * Sizes.GIB;
  }

  /**
   * Returns how large the bricks of one set can be, summed over any number of sets, if each set has
   * its bricks on different nodes. A node that has more than that cannot use all of it.
   */
  static long largestBrick(List<Long> nodes, int bricksInASet) {
    long rest = nodes.stream().mapToLong(Long::longValue).sum();
    int bricks = bricksInASet;
    for (long node : nodes.stream().sorted(Comparator.reverseOrder()).toList()) {
      if (node <= rest / bricks) {
        break;
      }
      rest -= node;
      bricks--;
    }
    return rest / bricks;
  }

  private static long kibOn(HeketiJson node, String figure) {
    return node.at("/devices").elements().stream()
        .filter(HeketiSpace::isOnline)
        .mapToLong(device -> device.at("/storage/" + figure).amount())
        .sum();
  }

  private static boolean isOnline(HeketiJson nodeOrDevice) {
    return nodeOrDevice.at("/state").text().equals("online");
  }

  private String name(String cluster) {
    BigDecimal factor = parameters.get(ClassParameters.SNAP_FACTOR).stripTrailingZeros();
    return "heketi/%s/%s%s%s"
        .formatted(
            cluster,
            parameters.get(ClassParameters.VOLUME_TYPE).label(),
            hasArbiter() ? ",arbiter" : "",
            factor.compareTo(BigDecimal.ONE) == 0 ? "" : ",snapfactor=" + factor.toPlainString());
  }
}
