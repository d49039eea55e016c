package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.AccessMode;
import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.MemoryVolumeIndex;
import io.davit.core.internal.objects.NodeFacts;
import io.davit.core.internal.objects.PersistentVolumes;
import io.davit.core.internal.objects.VolumeIndex;
import io.davit.core.internal.objects.VolumeMatcher;
import io.davit.core.internal.objects.VolumeObject;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Holds both indexes against a scan that is written from the rules, and shares no code with them.
 */
class MatcherPropertyTest {
  private static final List<String> MODES =
      List.of("ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany");
  private static final List<String> KEYS = List.of("tier", "zone");

  private record Offer(
      String name,
      int size,
      Set<String> modes,
      String className,
      boolean block,
      Map<String, String> labels,
      String claim,
      String claimUid,
      boolean deleting,
      String node) {}

  private record Need(
      String name,
      int size,
      Set<String> modes,
      String className,
      boolean block,
      Map<String, String> labels,
      String notTier,
      String volumeName,
      boolean alpha) {}

  @TempDir Path home;

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  void indexesAgreeWithAPlainScan(long seed) {
    Random random = new Random(seed);
    Map<String, Offer> offers = new HashMap<>();
    MemoryVolumeIndex memory = new MemoryVolumeIndex();
    AtomicInteger matches = new AtomicInteger();
    try (Catalog catalog = new Catalog(home)) {
      catalog.atomically(
          () -> {
            for (int round = 0; round < 1500; round++) {
              Offer offer = offer(random);
              offers.put(offer.name, offer);
              memory.put(new VolumeObject(json(offer)));
              catalog.putVolume(json(offer));

              Need need = need(random);
              Optional<String> expected = scan(need, offers.values());
              for (VolumeIndex index : List.of(memory, catalog)) {
                assertThat(
                        VolumeMatcher.find(
                                new ClaimObject(json(need)),
                                index,
                                Optional.of(NodeFacts.named("here")))
                            .map(VolumeObject::name))
                    .as("%s", need)
                    .isEqualTo(expected);
              }
              expected.ifPresent(name -> matches.incrementAndGet());
            }
          });
    }
    assertThat(matches.get()).isBetween(300, 1200);
  }

  @Test
  void theWorkDoesNotGrowWithTheNumberOfVolumes() {
    assertThat(lookUps(20_000)).isEqualTo(lookUps(200)).isLessThan(20);
  }

  private static int lookUps(int volumes) {
    MemoryVolumeIndex memory = new MemoryVolumeIndex();
    for (int i = 1; i <= volumes; i++) {
      Map<String, String> labels = Map.of("tier", "a", "zone", i == volumes ? "b" : "a");
      memory.put(
          new VolumeObject(
              json(
                  new Offer(
                      "v" + i, i, Set.of(MODES.get(0)), "", false, labels, "", "", false, ""))));
    }
    AtomicInteger count = new AtomicInteger();
    VolumeIndex counting =
        new VolumeIndex() {
          @Override
          public Optional<VolumeObject> volume(String name) {
            count.incrementAndGet();
            return memory.volume(name);
          }

          @Override
          public Optional<Slot> ceiling(String bucket, Slot from) {
            count.incrementAndGet();
            return memory.ceiling(bucket, from);
          }
        };
    Need need =
        new Need(
            "c",
            1,
            Set.of(MODES.get(0)),
            "",
            false,
            Map.of("tier", "a", "zone", "b"),
            "",
            "",
            false);
    assertThat(
            VolumeMatcher.find(new ClaimObject(json(need)), counting, Optional.empty())
                .map(VolumeObject::name))
        .contains("v" + volumes);
    return count.get();
  }

  private static Optional<String> scan(Need need, Collection<Offer> offers) {
    Predicate<Offer> reserved =
        offer -> offer.claim.equals(need.name) && !offer.claimUid.equals("old");
    Predicate<Offer> free =
        offer -> offer.claim.isEmpty() && offer.className.equals(need.className);
    Predicate<Offer> reachable = offer -> !offer.node.equals("there");
    List<Offer> usable =
        offers.stream()
            .filter(
                offer ->
                    offer.size >= need.size
                        && offer.modes.containsAll(need.modes)
                        && offer.block == need.block
                        && !offer.deleting)
            .sorted(Comparator.comparing(Offer::size).thenComparing(Offer::name))
            .toList();
    if (!need.volumeName.isEmpty()) {
      return usable.stream()
          .filter(reserved.or(free).and(reachable))
          .map(Offer::name)
          .filter(need.volumeName::equals)
          .findFirst();
    }
    if (need.alpha || usable.stream().anyMatch(reserved)) {
      return usable.stream().filter(reserved).findFirst().filter(reachable).map(Offer::name);
    }
    return usable.stream()
        .filter(free.and(reachable))
        .filter(
            offer ->
                offer.labels.entrySet().containsAll(need.labels.entrySet())
                    && !need.notTier.equals(offer.labels.get("tier")))
        .sorted(Comparator.comparing(offer -> offer.modes.size()))
        .findFirst()
        .map(Offer::name);
  }

  private static Offer offer(Random random) {
    return new Offer(
        "v" + random.nextInt(120),
        1 + random.nextInt(8),
        modes(random),
        pick(random, "", "fast"),
        random.nextInt(6) == 0,
        labels(random, 4),
        random.nextInt(5) == 0 ? "c" + random.nextInt(20) : "",
        pick(random, "", "uid", "old"),
        random.nextInt(15) == 0,
        pick(random, "", "", "", "here", "there"));
  }

  private static Need need(Random random) {
    return new Need(
        "c" + random.nextInt(40),
        1 + random.nextInt(8),
        modes(random),
        pick(random, "", "fast"),
        random.nextInt(6) == 0,
        labels(random, 2),
        pick(random, "", "", "a"),
        random.nextInt(6) == 0 ? "v" + random.nextInt(120) : "",
        random.nextInt(15) == 0);
  }

  private static Set<String> modes(Random random) {
    return MODES.stream().filter(mode -> random.nextBoolean()).collect(Collectors.toSet());
  }

  private static Map<String, String> labels(Random random, int fifths) {
    return KEYS.stream()
        .filter(key -> random.nextInt(5) < fifths)
        .collect(Collectors.toMap(key -> key, key -> pick(random, "a", "b")));
  }

  private static String pick(Random random, String... choices) {
    return choices[random.nextInt(choices.length)];
  }

  private static ObjectNode json(Offer offer) {
    ObjectNode volume =
        PersistentVolumes.write(
            Volume.builder("any")
                .handle(offer.name)
                .sizeBytes(offer.size)
                .node(offer.node)
                .accessModes(offer.modes.stream().map(AccessMode::parse).toList())
                .volumeMode(offer.block ? VolumeMode.BLOCK : VolumeMode.FILESYSTEM)
                .build());
    volume.withObject("/metadata").set("labels", Json.object(offer.labels));
    volume.withObject("/spec").put("storageClassName", offer.className);
    Statuses.setDeleting(volume, offer.deleting);
    if (!offer.claim.isEmpty()) {
      PersistentVolumes.setClaim(volume, ObjectRef.of("default", offer.claim), offer.claimUid);
    }
    return volume;
  }

  private static ObjectNode json(Need need) {
    ObjectNode claim = Json.object();
    claim.putObject("metadata").put("name", need.name).put("uid", "uid");
    if (need.alpha) {
      claim
          .withObject("/metadata/annotations")
          .put("volume.alpha.kubernetes.io/storage-class", "any");
    }
    ObjectNode spec =
        claim
            .putObject("spec")
            .put("storageClassName", need.className)
            .put("volumeName", need.volumeName);
    spec.put("volumeMode", need.block ? "Block" : null).set("accessModes", Json.array(need.modes));
    spec.withObject("/resources/requests").put("storage", need.size);
    spec.withObject("/selector").set("matchLabels", Json.object(need.labels));
    if (!need.notTier.isEmpty()) {
      spec.withArray("/selector/matchExpressions")
          .addObject()
          .put("key", "tier")
          .put("operator", "NotIn")
          .putArray("values")
          .add(need.notTier);
    }
    return claim;
  }
}
