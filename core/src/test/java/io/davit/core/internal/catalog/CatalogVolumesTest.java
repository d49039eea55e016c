package io.davit.core.internal.catalog;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.davit.api.ErrorKind;
import io.davit.api.GroupIdRange;
import io.davit.api.PublishedAddresses;
import io.davit.api.Secret;
import io.davit.api.SecretData;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.ObjectStore;
import io.davit.core.VolumeSpec;
import io.davit.core.claims.ClaimsListener;
import io.davit.core.internal.objects.GroupIds;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class CatalogVolumesTest extends CatalogFixture {
  private static VolumeSpec spec(String name, String size) {
    return VolumeSpec.builder(name, "memory").size(size).claim(ref("a")).build();
  }

  @Test
  void aVolumeWithNoClaimIsKeyedByNameAndNeverMatched() {
    try (CatalogVolumes volumes = CatalogVolumes.open(builder())) {
      Davit runtime = volumes.runtime();
      Volume one = volumes.provision(runtime, spec("one", "1Gi"));
      Volume two = volumes.provision(runtime, spec("two", "1Gi"));

      assertThat(volumes.provision(runtime, spec("one", "1Gi"))).isEqualTo(one);
      assertThat(
              catchThrowableOfType(
                      StorageException.class, () -> volumes.provision(runtime, spec("one", "2Gi")))
                  .kind())
          .isEqualTo(ErrorKind.ALREADY_EXISTS);
      assertThat(volumes.find(two.driver(), two.handle())).contains(two);
      assertThat(volumes.list("memory.davit.io", "one", 5)).containsExactly(two);
      assertThat(apply(claim("a", "1Gi", "")).get(0).volumeName()).isEmpty();

      volumes.expand(runtime, "two", 3 * Sizes.GIB);
      volumes.delete(runtime, "one");
      assertThat(volumes.find("two").orElseThrow().sizeBytes()).isEqualTo(3 * Sizes.GIB);
      assertThat(backEnd.sizes).containsOnlyKeys("two");
    }
  }

  @Test
  void aForgottenVolumesDataSurvivesAClashingRequest() {
    try (CatalogVolumes volumes = CatalogVolumes.open(builder())) {
      volumes.provision(volumes.runtime(), spec("db", "1Gi"));
      new CatalogReclaimer(volumes, new ClaimsListener() {}).forget("db");

      assertThatThrownBy(() -> volumes.provision(volumes.runtime(), spec("db", "2Gi")))
          .hasMessageContaining("exists");
      volumes.delete(volumes.runtime(), "db");

      assertThat(backEnd.sizes).containsOnlyKeys("db");
    }
  }

  @Test
  void theStoreRemovesOnlyWhatItPublished() {
    apply(
        "apiVersion: v1\nkind: Secret\nmetadata: {name: theirs}\ndata: {a: AP8=}",
        "apiVersion: v1\nkind: Endpoints\nmetadata: {name: theirs}\nsubsets: [{addresses: [{ip: 127.0.0.2}]}, {addresses: [{ip: 127.0.0.2}], notReadyAddresses: [{ip: 127.0.0.3}]}]");
    ObjectStore store = new CatalogStore(catalog);
    for (String name : List.of("theirs", "ours")) {
      store.putSecret(ref(name), SecretData.ofText(Map.of("b", "text")));
    }
    store.putAddresses(PublishedAddresses.of(ref("ours"), List.of("127.0.0.4"), "label", "x"));
    assertThat(store.findAddresses(ref("ours"))).contains(List.of("127.0.0.4"));

    for (String name : List.of("theirs", "ours")) {
      store.removeSecret(ref(name));
      store.removeAddresses(ref(name), "label");
    }

    assertThat(store.findSecret(ref("theirs")))
        .contains(
            SecretData.of(Map.of("a", Secret.of(new byte[] {0, -1}), "b", Secret.of("text"))));
    assertThat(store.findAddresses(ref("theirs"))).contains(List.of("127.0.0.2"));
    assertThat(store.findSecret(ref("ours"))).isEmpty();
    assertThat(store.findAddresses(ref("ours"))).isEmpty();
  }

  @Test
  void bothAllocatorsGiveTheLowestFreeGroupId() {
    Random random = new Random(7);
    GroupIds inMemory = new GroupIds();
    Map<String, Integer> held = new HashMap<>();
    catalog.atomically(
        () -> {
          for (int step = 0; step < 4000; step++) {
            String className = random.nextBoolean() ? "x" : "y";
            String name = className + random.nextInt(30);
            int min = Integer.MAX_VALUE - 5 - random.nextInt(15);
            GroupIdRange range = GroupIdRange.of(min, min + random.nextInt(6));
            OptionalInt lowest =
                IntStream.rangeClosed(range.min(), range.max())
                    .filter(
                        id ->
                            held.entrySet().stream()
                                .noneMatch(
                                    e -> e.getKey().startsWith(className) && e.getValue() == id))
                    .findFirst();
            if (held.remove(name) != null) {
              catalog.groupIds.release(name);
              inMemory.release(name);
            } else if (step % 4 == 0) {
              catalog.groupIds.hold(className, name, min);
              inMemory.hold(className, name, min);
              held.put(name, min);
            } else if (lowest.isPresent()) {
              assertThat(catalog.groupIds.reserve(className, name, range))
                  .isEqualTo(lowest.getAsInt());
              assertThat(inMemory.reserve(className, name, range)).isEqualTo(lowest.getAsInt());
              held.put(name, lowest.getAsInt());
            } else {
              assertThatThrownBy(() -> catalog.groupIds.reserve(className, name, range))
                  .hasMessageContaining("used up");
              assertThatThrownBy(() -> inMemory.reserve(className, name, range))
                  .hasMessageContaining("used up");
            }
          }
        });
  }
}
