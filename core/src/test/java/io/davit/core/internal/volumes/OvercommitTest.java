package io.davit.core.internal.volumes;

import static io.davit.api.Sizes.MIB;
import static io.davit.core.Failures.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import io.davit.api.CopyInProgressException;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.api.Volume;
import io.davit.core.Davit;
import io.davit.core.Intent;
import io.davit.core.VolumeSpec;
import io.davit.core.Volumes;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class OvercommitTest {
  private final ThinPool.BackEnd backEnd = new ThinPool.BackEnd();
  private final List<String> notices = new CopyOnWriteArrayList<>();

  @TempDir Path home;
  private Davit runtime;
  private Volumes davit;

  @BeforeEach
  void start() {
    runtime = runtime();
    davit = runtime.withNotices(notices::add);
  }

  @AfterEach
  void stop() {
    runtime.close();
  }

  private Davit runtime() {
    return backEnd.install(Davit.builder().home(home).localPlugin(false)).build();
  }

  private static VolumeSpec.Builder unlimited(String name, long mebibytes) {
    return VolumeSpec.builder(name, "thin").sizeBytes(mebibytes * MIB);
  }

  private static VolumeSpec.Builder limited(String name, long mebibytes) {
    return unlimited(name, mebibytes).parameter("overcommit", "1.5");
  }

  @Test
  void aPoolFillsToItsMultipleAndNamesWhatIsLeft() {
    Volume first = davit.provision(limited("a", 120).build());

    assertFails(ErrorKind.NO_ROOM, () -> davit.provision(limited("b", 31).build()))
        .hasMessageContaining(
            "pool tank has no room for 31Mi under overcommit 1.5: it has 100Mi, and has promised 120Mi to other volumes; the largest room on offer is 30Mi");
    davit.provision(limited("b", 30).build());
    davit.delete(first);
    davit.provision(limited("c", 120).build());

    assertThat(backEnd.mostPromised).hasValue(150 * MIB);
    assertThat(notices).isEmpty();
  }

  @Test
  void fiftyClaimsGrowthsAndClonesAtOnceInTwoRuntimesNeverPassIt() throws Exception {
    List<Volume> seeds = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      seeds.add(davit.provision(limited("seed" + i, 1).build(), Intent.inMemory()));
    }
    // Widens the gap between the reading and the promise.
    backEnd.beforeChange = request -> request.pause(Duration.ofMillis(3));
    ExecutorService threads = Executors.newFixedThreadPool(50);
    try (Davit second = runtime()) {
      CountDownLatch ready = new CountDownLatch(50);
      List<Callable<Boolean>> work = new ArrayList<>();
      for (int i = 0; i < 50; i++) {
        int n = i;
        work.add(
            () -> {
              ready.countDown();
              ready.await();
              return askForTenMore(n % 2 == 0 ? davit : second, n, seeds);
            });
      }
      int granted = 0;
      for (Future<Boolean> result : threads.invokeAll(work)) {
        granted += result.get() ? 1 : 0;
      }

      assertThat(granted).isEqualTo(13);
      assertThat(backEnd.mostPromised).hasValue(150 * MIB);
    } finally {
      threads.shutdownNow();
    }
  }

  private static boolean askForTenMore(Volumes volumes, int n, List<Volume> seeds) {
    VolumeSpec.Builder spec = limited("v" + n, 10);
    try {
      if (n < 10) {
        volumes.expand(seeds.get(n), 11 * MIB);
      } else {
        volumes.provision(
            (n < 20 ? spec.fromVolume(seeds.get(n)) : spec).build(), Intent.inMemory());
      }
      return true;
    } catch (StorageException e) {
      assertThat(e.kind()).as(e.getMessage()).isEqualTo(ErrorKind.NO_ROOM);
      return false;
    }
  }

  @Test
  void whatWasGrantedIsNeverRefusedLater() {
    Volume volume = davit.provision(limited("a", 10).build());
    davit.expand(volume, 20 * MIB);
    Intent copy = Intent.inMemory();
    VolumeSpec clone = limited("b", 10).fromVolume(volume).build();
    backEnd.copiesRun = true;
    assertThatThrownBy(() -> davit.provision(clone, copy))
        .isInstanceOf(CopyInProgressException.class);
    backEnd.copiesRun = false;

    davit.provision(unlimited("hog", 500).build());

    assertThat(davit.provision(limited("a", 10).build()).handle()).isEqualTo(volume.handle());
    assertThat(davit.provision(limited("a", 10).build(), Intent.inMemory()).handle())
        .isEqualTo(volume.handle());
    assertThat(davit.expand(volume, 20 * MIB).sizeBytes()).isEqualTo(20 * MIB);
    assertThat(davit.provision(clone, copy).sizeBytes()).isEqualTo(10 * MIB);
    assertFails(ErrorKind.NO_ROOM, () -> davit.expand(volume, 21 * MIB));
  }

  @Test
  void aTryThatMadeNothingHoldsNoRoom() {
    backEnd.beforeChange =
        request -> {
          throw ErrorKind.UNAVAILABLE.error("down");
        };
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.provision(limited("a", 100).build()));
    backEnd.beforeChange = request -> {};
    davit.provision(limited("b", 100).build());

    assertFails(ErrorKind.NO_ROOM, () -> davit.provision(limited("a", 100).build()));
  }

  @Test
  void anAbandonedCopyLosesItsRoom() {
    VolumeSpec clone =
        limited("b", 100).fromVolume(davit.provision(limited("a", 1).build())).build();
    Intent copy = Intent.inMemory();
    backEnd.copiesRun = true;
    assertThatThrownBy(() -> davit.provision(clone, copy))
        .isInstanceOf(CopyInProgressException.class);
    davit.abandon(clone, copy);
    davit.provision(limited("c", 100).build());

    assertFails(ErrorKind.NO_ROOM, () -> davit.provision(clone, copy));
  }

  @Test
  void aSizeThatTheBackEndRoundsPastTheLimitIsTakenBack() {
    VolumeSpec spec =
        unlimited("a", 1).sizeBytes(100 * MIB + 1).parameter("overcommit", "1.005").build();

    assertFails(ErrorKind.NO_ROOM, () -> davit.provision(spec)).hasMessageContaining("for 101Mi");
    assertThat(backEnd.sizes).isEmpty();
  }

  @Test
  void aRefusalLeavesOlderDataThatThePluginCannotTellOf() {
    backEnd.knowsItsNames = false;
    backEnd.sizes.putAll(Map.of("tank/kept", 10 * MIB, "tank/hog", 150 * MIB));

    assertFails(ErrorKind.NO_ROOM, () -> davit.provision(limited("kept", 10).build()));
    assertThat(backEnd.sizes).containsKey("tank/kept");
  }

  @Test
  void aVolumeThatMayHaveBeenFoundIsNotTakenBackForItsSize() {
    backEnd.knowsItsNames = false;
    backEnd.sizes.put("tank/kept", 200 * MIB);

    assertThat(davit.provision(limited("kept", 10).build()).sizeBytes()).isEqualTo(200 * MIB);
  }

  @Test
  void aVolumeInTheWrongPlaceIsTakenBackOnlyIfItWasNotFound() {
    backEnd.places = List.of(Topology.of("zone", "west"));
    List<Topology> east = List.of(Topology.of("zone", "east"));
    backEnd.sizes.put("tank/kept", 10 * MIB);

    assertFails(
        ErrorKind.NO_ROOM,
        () -> davit.provision(unlimited("new", 10).requisiteTopologies(east).build()));
    backEnd.knowsItsNames = false;
    assertFails(
        ErrorKind.NO_ROOM,
        () -> davit.provision(unlimited("kept", 10).requisiteTopologies(east).build()));

    assertThat(backEnd.sizes).containsOnlyKeys("tank/kept");
  }

  @Test
  void aNameThatWasHandedOutButHoldsNothingHasNoRoomOfItsOwn() {
    backEnd.knowsItsNames = false;
    davit.provision(limited("a", 10).build(), Intent.inMemory());
    backEnd.sizes.clear();
    davit.provision(limited("hog", 150).build());

    assertFails(
        ErrorKind.NO_ROOM, () -> davit.provision(limited("a", 10).build(), Intent.inMemory()));
  }

  @Test
  void aClassesPoolIsReadOnceForEachVolumeAfterTheFirst() {
    for (int i = 0; i < 10; i++) {
      davit.provision(limited("v" + i, 1).build());
    }

    assertThat(backEnd.looks).hasValue(11);
  }

  @Test
  void aRefusalStillRemovesWhatAnEarlierTryMade() {
    backEnd.knowsItsNames = false;
    backEnd.beforeChange =
        request -> {
          backEnd.sizes.putAll(Map.of("tank/a", 10 * MIB, "tank/hog", 150 * MIB));
          throw ErrorKind.UNAVAILABLE.error("down");
        };
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.provision(limited("a", 10).build()));

    assertFails(ErrorKind.NO_ROOM, () -> davit.provision(limited("a", 10).build()));
    assertThat(backEnd.sizes).containsOnlyKeys("tank/hog");
  }

  @Test
  void aVolumeGrowsUnderItsOwnRecordOrItsOverride() {
    Volume volume = davit.provision(limited("a", 10).build());
    assertThat(volume.attributes()).containsEntry("davit.io/overcommit", "1.5");

    assertFails(ErrorKind.NO_ROOM, () -> davit.expand(volume, 151 * MIB))
        .hasMessageContaining("the largest room on offer is 150Mi");
    assertThat(backEnd.mostPromised).hasValue(10 * MIB);
    assertFails(ErrorKind.INVALID, () -> davit.expand(overridden(volume, "much"), 11 * MIB))
        .hasMessageContaining("\"much\" is not a multiple");
    assertFails(ErrorKind.NO_ROOM, () -> davit.expand(overridden(volume, "2"), 201 * MIB));
    davit.expand(overridden(volume, "2"), 200 * MIB);
    davit.expand(overridden(volume, ""), 900 * MIB);
    assertThat(notices).hasSize(1);
  }

  private static Volume overridden(Volume volume, String multiple) {
    return volume.toBuilder().annotation("davit.io/set.overcommit", multiple).build();
  }

  @Test
  void aLimitThatCannotBeCheckedIsNotPassedOver() {
    backEnd.knowsItsSize = false;

    assertFails(ErrorKind.UNSUPPORTED, () -> davit.provision(limited("a", 1).build()))
        .hasMessageContaining("pool tank does not tell its size");
    davit.provision(unlimited("b", 500).build());
    assertThat(backEnd.sizes).containsOnlyKeys("tank/b");
    assertThat(notices).isEmpty();
  }

  @Test
  void aHungPoolDelaysNoOtherAndNoClassWithoutALimit() {
    CountDownLatch entered = new CountDownLatch(1);
    CountDownLatch release = new CountDownLatch(1);
    backEnd.beforeChange =
        request -> {
          if (entered.getCount() > 0) {
            entered.countDown();
            Uninterruptibles.awaitUninterruptibly(release);
          }
        };
    CompletableFuture<Volume> hung = runtime.async().provision(limited("a", 1).build());
    Uninterruptibles.awaitUninterruptibly(entered);
    try {
      davit.provision(limited("b", 1).parameter("pool", "other").build());
      davit.provision(unlimited("c", 1).build());
      assertThat(backEnd.sizes).containsOnlyKeys("other/b", "tank/c");
    } finally {
      release.countDown();
    }
    hung.join();
  }

  @Test
  void withNoLimitAWarningComesOncePromisesPassTheSize() {
    Volume first = davit.provision(unlimited("a", 60).build());
    Volume second = davit.provision(unlimited("b", 40).build());
    assertThat(notices).isEmpty();

    davit.provision(unlimited("c", 1).build());
    davit.expand(second, 41 * MIB);
    assertThat(notices)
        .hasSize(2)
        .allMatch(text -> text.startsWith("pool tank has promised more than its size of 100Mi"));

    davit.delete(first);
    davit.provision(unlimited("d", 1).build());
    assertThat(notices).hasSize(2);
  }

  @Test
  void theWarningTakesOneLookAtFirstAndOneWhenTheSizeIsPassed() {
    for (int i = 0; i < 30; i++) {
      davit.provision(unlimited("v" + i, 5).build(), Intent.inMemory());
    }

    assertThat(backEnd.looks).hasValue(2);
    assertThat(notices).hasSize(10);
  }

  @Test
  void aFailedLookFailsOnlyAClassWithALimit() {
    backEnd.beforeLook =
        (pool, request) -> {
          throw ErrorKind.UNAVAILABLE.error("no figures");
        };

    davit.provision(unlimited("a", 500).build());
    davit.expand(davit.provision(unlimited("b", 500).build()), 600 * MIB);
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.provision(limited("c", 1).build()));

    assertThat(backEnd.sizes).containsOnlyKeys("tank/a", "tank/b");
  }
}
