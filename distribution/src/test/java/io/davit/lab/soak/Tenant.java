package io.davit.lab.soak;

import static io.davit.core.internal.cluster.ApiResource.CLAIM;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT;
import static io.davit.lab.migration.Stranded.API;
import static io.davit.lab.migration.Stranded.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.SnapshotObject;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** Makes, changes and deletes claims and snapshots at random, and remembers what it is owed. */
final class Tenant {
  static final String GLUSTER = "gluster";

  /** Names a class of claims, and also that of their snapshots. */
  static final String AZURE = "azure";

  private static final String NAMESPACE = "default";
  private static final int MAX_CLAIMS = 60;

  /**
   * Heketi allows a volume 32 bricks. With replicate:3, a volume starts with three and each growth
   * adds three.
   */
  private static final int MAX_GLUSTER_GROWTHS = 9;

  private final Random random;
  private final Map<String, Long> gibByClaim = new TreeMap<>();
  private final Map<String, Integer> growthsByClaim = new TreeMap<>();
  private final Map<String, String> claimBySnapshot = new TreeMap<>();
  private final Map<String, String> snapshotByRestore = new TreeMap<>();
  private final Map<String, Integer> tally = new TreeMap<>();
  private int named;

  Tenant(Random random) {
    this.random = random;
  }

  Map<String, Long> claims() {
    return gibByClaim;
  }

  Set<String> snapshots() {
    return claimBySnapshot.keySet();
  }

  /** Returns how often each kind of request was made. */
  Map<String, Integer> tally() {
    return tally;
  }

  /** Only a Bound claim has snapshots, and few claims get that far amid the first kills. */
  void addSnapshotSources() {
    for (int i = 0; i < 4; i++) {
      create(AZURE, 1, json("{}"));
    }
  }

  void act(int times) {
    for (int i = 0; i < times; i++) {
      boolean hasRoom = gibByClaim.size() < MAX_CLAIMS;
      int choice = random.nextInt(16);
      if (choice < 5 && hasRoom) {
        create(random.nextBoolean() ? GLUSTER : AZURE, 1L + random.nextInt(3), json("{}"));
        count("claims");
      } else if (choice < 7 && hasRoom) {
        pick(snapshots(), Tenant::isReady).ifPresent(this::restore);
      } else if (choice < 10) {
        pick(gibByClaim.keySet(), this::canGrow).ifPresent(this::grow);
      } else if (choice < 13) {
        pick(gibByClaim.keySet(), name -> isBound(name) && claim(name).className().equals(AZURE))
            .ifPresent(this::takeSnapshot);
      } else if (choice < 14) {
        pick(snapshots(), any -> true).ifPresent(this::deleteSnapshot);
      } else {
        pick(gibByClaim.keySet(), any -> true).ifPresent(this::delete);
      }
    }
  }

  void deleteAll() {
    while (!gibByClaim.isEmpty()) {
      delete(gibByClaim.keySet().iterator().next());
    }
  }

  /** Half the picks aim at the two newest names, whose work is still under way. */
  private Optional<String> pick(Collection<String> sortedNames, Predicate<String> suits) {
    List<String> names = sortedNames.stream().filter(suits).toList();
    int among = random.nextBoolean() ? Math.min(2, names.size()) : names.size();
    int fromNewest = (int) (random.nextDouble() * among);
    return names.isEmpty()
        ? Optional.empty()
        : Optional.of(names.get(names.size() - 1 - fromNewest));
  }

  private String create(String className, long gib, ObjectNode moreSpec) {
    String name = newName("claim");
    ObjectNode claim = CLAIM.object(NAMESPACE, name).setAll(request(gib));
    ObjectNode spec = claim.withObjectProperty("spec").setAll(moreSpec);
    spec.put("storageClassName", className).putArray("accessModes").add("ReadWriteMany");
    API.create(CLAIM, claim);
    gibByClaim.put(name, gib);
    return name;
  }

  /** Kubernetes lets only a Bound claim grow, and Heketi limits how often. */
  private boolean canGrow(String name) {
    return isBound(name)
        && (growthsByClaim.getOrDefault(name, 0) < MAX_GLUSTER_GROWTHS
            || !claim(name).className().equals(GLUSTER));
  }

  private void grow(String name) {
    growthsByClaim.merge(name, 1, Integer::sum);
    long gib = gibByClaim.merge(name, 1L + random.nextInt(3), Long::sum);
    API.patch(CLAIM, claim(name).json(), request(gib));
    count("growths");
  }

  private void takeSnapshot(String claim) {
    String name = newName("snapshot");
    ObjectNode spec =
        json(
            "{'volumeSnapshotClassName': '%s', 'source': {'persistentVolumeClaimName': '%s'}}",
            AZURE, claim);
    API.create(SNAPSHOT, SNAPSHOT.object(NAMESPACE, name).set("spec", spec));
    claimBySnapshot.put(name, claim);
    count("snapshots");
  }

  private void restore(String snapshot) {
    ObjectNode source =
        json(
            "{'dataSource': {'apiGroup': '%s', 'kind': 'VolumeSnapshot', 'name': '%s'}}",
            "snapshot.storage.k8s.io", snapshot);
    String claim = create(AZURE, gibByClaim.get(claimBySnapshot.get(snapshot)), source);
    snapshotByRestore.put(claim, snapshot);
    count("restores");
  }

  /** Its snapshots go too, since Azure keeps a share for as long as it has one. */
  private void delete(String claim) {
    API.delete(CLAIM, NAMESPACE, claim);
    gibByClaim.remove(claim);
    growthsByClaim.remove(claim);
    snapshotByRestore.remove(claim);
    keysWith(claimBySnapshot, claim).forEach(this::deleteSnapshot);
    count("deleted claims");
  }

  /** Its unfinished restores go too, since one that has not begun could never end. */
  private void deleteSnapshot(String snapshot) {
    API.delete(SNAPSHOT, NAMESPACE, snapshot);
    claimBySnapshot.remove(snapshot);
    keysWith(snapshotByRestore, snapshot).stream()
        .filter(claim -> !isBound(claim))
        .forEach(this::delete);
    count("deleted snapshots");
  }

  private String newName(String kind) {
    return String.format(Locale.ROOT, "%s-%07d", kind, ++named);
  }

  private void count(String request) {
    tally.merge(request, 1, Integer::sum);
  }

  private static List<String> keysWith(Map<String, String> map, String value) {
    return map.keySet().stream().filter(key -> map.get(key).equals(value)).toList();
  }

  private static ClaimObject claim(String name) {
    return new ClaimObject(API.find(CLAIM, NAMESPACE, name).orElseThrow());
  }

  private static boolean isBound(String claim) {
    return claim(claim).phase().equals("Bound");
  }

  static boolean isReady(String snapshot) {
    return new SnapshotObject(API.find(SNAPSHOT, NAMESPACE, snapshot).orElseThrow()).isReady();
  }

  private static ObjectNode request(long gib) {
    return json("{'spec': {'resources': {'requests': {'storage': '%dGi'}}}}", gib);
  }
}
