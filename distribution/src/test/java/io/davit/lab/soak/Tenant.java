package io.davit.lab.soak;

import static io.davit.lab.migration.Stranded.API;
import static io.davit.lab.migration.Stranded.json;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.ClaimObject;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;

/** Creates, grows and deletes claims at random, and remembers what it is owed. */
final class Tenant {
  private static final String NAMESPACE = "default";
  private static final int MAX_CLAIMS = 60;

  private final Random random;
  private final List<String> classes;
  private final Map<String, Long> gibByClaim = new TreeMap<>();
  private int created;
  private int grown;
  private int deleted;

  Tenant(Random random, List<String> classes) {
    this.random = random;
    this.classes = classes;
  }

  Map<String, Long> claims() {
    return gibByClaim;
  }

  String tally() {
    return created + " claims created, " + grown + " growths, " + deleted + " deleted at random";
  }

  void act(int times) {
    for (int i = 0; i < times; i++) {
      int choice = random.nextInt(10);
      if (gibByClaim.isEmpty() || (choice < 4 && gibByClaim.size() < MAX_CLAIMS)) {
        create();
      } else if (choice < 7) {
        grow(pick(gibByClaim.size()), 1 + random.nextInt(3));
      } else {
        // Half the deletes aim at the newest claims, which are still being provisioned.
        delete(pick(random.nextBoolean() ? 2 : gibByClaim.size()));
        deleted++;
      }
    }
  }

  void deleteAll() {
    List.copyOf(gibByClaim.keySet()).forEach(this::delete);
  }

  private String pick(int amongNewest) {
    List<String> names = List.copyOf(gibByClaim.keySet());
    return names.get(names.size() - 1 - random.nextInt(Math.min(amongNewest, names.size())));
  }

  private void create() {
    String name = String.format(Locale.ROOT, "claim-%07d", ++created);
    long gib = 1L + random.nextInt(3);
    ObjectNode claim = ApiResource.CLAIM.object(NAMESPACE, name).setAll(request(gib));
    claim
        .withObjectProperty("spec")
        .put("storageClassName", classes.get(random.nextInt(classes.size())))
        .putArray("accessModes")
        .add("ReadWriteMany");
    API.create(ApiResource.CLAIM, claim);
    gibByClaim.put(name, gib);
  }

  private void grow(String name, int moreGib) {
    ClaimObject claim = new ClaimObject(API.find(ApiResource.CLAIM, NAMESPACE, name).orElseThrow());
    // Kubernetes lets only a Bound claim grow.
    if (claim.phase().equals("Bound")) {
      API.patch(
          ApiResource.CLAIM,
          claim.json(),
          request(gibByClaim.merge(name, (long) moreGib, Long::sum)));
      grown++;
    }
  }

  private void delete(String name) {
    API.delete(ApiResource.CLAIM, NAMESPACE, name);
    gibByClaim.remove(name);
  }

  private static ObjectNode request(long gib) {
    return json("{'spec': {'resources': {'requests': {'storage': '%dGi'}}}}", gib);
  }
}
