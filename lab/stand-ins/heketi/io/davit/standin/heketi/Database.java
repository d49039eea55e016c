package io.davit.standin.heketi;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** Heketi's clusters and volumes. The caller holds its monitor. */
final class Database {
  private static final long EXTENT_KIB = 4096;

  private final Set<String> offline = new HashSet<>();
  private final Map<String, Cluster> clusters = new LinkedHashMap<>();
  private final Map<String, HeketiVolume> volumes = new LinkedHashMap<>();
  private final Map<String, Integer> expansions = new HashMap<>();
  private final Map<String, Integer> snapshots = new HashMap<>();
  private final int volumesPerCluster;
  private final Version version;

  Database(List<Cluster> all, int volumesPerCluster, Version version) {
    this.version = version;
    all.forEach(cluster -> clusters.put(cluster.id(), cluster));
    this.volumesPerCluster = volumesPerCluster;
  }

  static String newId() {
    return UUID.randomUUID().toString().replace("-", "");
  }

  List<String> clusterIds() {
    return List.copyOf(clusters.keySet());
  }

  List<HeketiVolume> volumes() {
    return List.copyOf(volumes.values());
  }

  /** Returns a volume, hidden or not. */
  HeketiVolume volume(String id) {
    return Refusal.unlessFound(volumes.get(id));
  }

  void put(HeketiVolume volume) {
    volumes.put(volume.id(), volume);
  }

  void remove(String id) {
    volumes.remove(id);
  }

  /** Records a finished expansion, unless the volume has gone meanwhile. */
  void grow(String id, long gib) {
    volumes.computeIfPresent(id, (unused, volume) -> volume.withSize(volume.sizeGib() + gib));
    expansions.merge(id, 1, Integer::sum);
  }

  /** Creation and each expansion add one set of bricks. */
  int bricks(HeketiVolume volume) {
    return (1 + expansions.getOrDefault(volume.id(), 0)) * volume.bricksInASet();
  }

  int snapshots(String id) {
    return snapshots.getOrDefault(id, 0);
  }

  void setSnapshots(String id, int count) {
    snapshots.put(id, count);
  }

  void requireClusters(List<String> ids) {
    for (String id : ids) {
      Refusal.when(!clusters.containsKey(id), 400, "Cluster id " + id + " not found");
    }
  }

  /** Places a pending volume in the first cluster that has room and lacks its name. */
  HeketiVolume allocate(Order order) {
    String id = newId();
    String name = order.name().isEmpty() ? "vol_" + id : order.name();
    List<String> candidates = order.clusters().isEmpty() ? clusterIds() : order.clusters();
    List<String> problems = new ArrayList<>();
    for (String cluster : candidates) {
      long count = in(cluster).count();
      String problem;
      if (in(cluster).anyMatch(other -> other.name().equals(name))) {
        problem =
            version.tellsThatANameIsTaken()
                ? "Volume name '" + name + "' already in use"
                : "No space";
      } else if (version.limitsVolumesPerCluster() && count >= volumesPerCluster) {
        problem = "Cluster has " + count + " volumes and limit is " + volumesPerCluster;
      } else if (!hasRoom(cluster, order.sizeGib())) {
        problem = "No space";
      } else {
        put(
            new HeketiVolume(
                id,
                name,
                cluster,
                order.sizeGib(),
                order.gid(),
                order.durability(),
                order.options(),
                true));
        return volume(id);
      }
      problems.add(candidates.size() == 1 ? problem : "Cluster " + cluster + ": " + problem);
    }
    throw new Refusal(500, "Failed to allocate new volume: " + String.join("\n", problems));
  }

  boolean hasRoom(String cluster, long gib) {
    return gib
        <= clusters.get(cluster).capacityGib() - in(cluster).mapToLong(HeketiVolume::sizeGib).sum();
  }

  Object describeVolumes() {
    return Map.of("volumes", visibleIds(volumes.values().stream()));
  }

  Object describeVolume(String id) {
    HeketiVolume volume = volume(id);
    Refusal.when(volume.pending(), 404, "Id not found");
    List<String> hosts = clusters.get(volume.cluster()).hosts();
    String backups = String.join(",", hosts.subList(1, hosts.size()));
    Map<String, Object> mount =
        Map.of(
            "hosts",
            hosts,
            "device",
            hosts.get(0) + ":" + volume.name(),
            "options",
            Map.of("backup-volfile-servers", backups));
    return Map.of(
        "id", id,
        "name", volume.name(),
        "size", volume.sizeGib(),
        "cluster", volume.cluster(),
        "gid", volume.gid(),
        "durability", describeDurability(volume.durability().split(":")),
        "glustervolumeoptions", volume.options(),
        "mount", Map.of("glusterfs", mount),
        "bricks", List.of());
  }

  /** Returns the volumes as the dump of the database has them, hidden ones too. */
  Object dumpVolumes() {
    ObjectNode entries = Reply.JSON.createObjectNode();
    for (HeketiVolume volume : volumes.values()) {
      ObjectNode entry = entries.putObject(volume.id());
      entry
          .putObject("Info")
          .put("size", volume.sizeGib())
          .put("name", volume.name())
          .put("id", volume.id())
          .put("cluster", volume.cluster());
      entry.putArray("Bricks");
      entry.putNull("GlusterVolumeOptions");
    }
    return entries;
  }

  Object describeCluster(String id) {
    return Map.of(
        "id",
        id,
        "nodes",
        Refusal.unlessFound(clusters.get(id)).nodes().keySet(),
        "volumes",
        visibleIds(in(id)),
        "file",
        true,
        "block",
        true,
        "blockvolumes",
        List.of());
  }

  Object describeNode(String id) {
    Cluster cluster =
        Refusal.unlessFound(
            clusters.values().stream()
                .filter(candidate -> candidate.nodes().containsKey(id))
                .findAny()
                .orElse(null));
    List<String> storage = cluster.nodes().get(id);
    return Map.of(
        "id",
        id,
        "zone",
        1,
        "cluster",
        cluster.id(),
        "state",
        offline.contains(storage.get(0)) ? "offline" : "online",
        "hostnames",
        Map.of("manage", storage.subList(0, 1), "storage", storage),
        "devices",
        List.of(describeDevice(id, cluster)));
  }

  void takeOffline(String address) {
    offline.add(address);
  }

  /** Each node has one device, and each volume counts as having a full brick on it. In KiB. */
  private Object describeDevice(String node, Cluster cluster) {
    long total = cluster.capacityGib() * spaceNeeded(1) + EXTENT_KIB;
    long used = in(cluster.id()).mapToLong(volume -> spaceNeeded(volume.sizeGib())).sum();
    return Map.of(
        "id",
        node,
        "name",
        "/dev/vdb",
        "state",
        "online",
        "storage",
        Map.of("total", total, "free", Math.max(0, total - used), "used", used),
        "bricks",
        List.of());
  }

  /** A brick's thin pool, and half a percent of that for its metadata, in whole extents. */
  private static long spaceNeeded(long gib) {
    long kib = gib << 20;
    return kib + (kib / 200 + EXTENT_KIB - 1) / EXTENT_KIB * EXTENT_KIB;
  }

  private static Object describeDurability(String[] parts) {
    ObjectNode json = Reply.JSON.createObjectNode().put("type", parts[0]);
    ObjectNode replicate = json.putObject("replicate");
    ObjectNode disperse = json.putObject("disperse");
    if (parts.length == 2) {
      replicate.put("replica", Integer.parseInt(parts[1]));
    } else if (parts.length == 3) {
      disperse.put("data", Integer.parseInt(parts[1]));
      disperse.put("redundancy", Integer.parseInt(parts[2]));
    }
    return json;
  }

  private Stream<HeketiVolume> in(String cluster) {
    return volumes.values().stream().filter(volume -> volume.cluster().equals(cluster));
  }

  /** Sorted by id, as keys of Heketi's database are, so the order tells nothing of age. */
  private static List<String> visibleIds(Stream<HeketiVolume> some) {
    return some.filter(volume -> !volume.pending()).map(HeketiVolume::id).sorted().toList();
  }
}
