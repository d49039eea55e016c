package io.davit.plugins.glusterfs;

import static io.davit.api.Sizes.GIB;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import io.davit.standin.heketi.Fault;
import io.davit.standin.heketi.HeketiStandIn;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HeketiRoomTest extends Rig {
  @BeforeEach
  void twoClusters() {
    use(
        HeketiStandIn.builder()
            .cluster(A, 100, "10.0.0.1", "10.0.0.2", "10.0.0.3")
            .cluster(B, 10, "10.0.1.1", "10.0.1.2", "10.0.1.3"));
  }

  private VolumeSpec.Builder inA() {
    return spec("any").parameter("clusterid", A);
  }

  private List<Pool> pools(VolumeSpec.Builder spec) {
    return davit.room(spec.build()).stream().map(Room::pool).toList();
  }

  private static Pool pool(String cluster, long total, long free, long promised) {
    return Pool.builder("heketi/" + cluster + "/replicate:3")
        .totalBytes(total * GIB)
        .freeBytes(free * GIB)
        .promisedBytes(promised * GIB)
        .build();
  }

  @Test
  void eachClusterIsAPoolAndNoVolumeCostsARequest() {
    for (int i = 0; i < 4; i++) {
      heketi.addVolume("v" + i, 10);
    }

    assertThat(pools(spec("any"))).containsExactly(pool(A, 100, 60, 40), pool(B, 10, 10, 0));
    assertThat(heketi.requests()).hasSize(1 + 1 + 2 * (1 + 3));
    assertThat(pools(inA())).containsExactly(pool(A, 100, 60, 40));
    fails(ErrorKind.NO_ROOM, "", () -> davit.provision(inA().size("61Gi").build()));
    davit.provision(inA().size("60Gi").build());
    assertThat(pools(inA())).containsExactly(pool(A, 100, 0, 100));
  }

  @ParameterizedTest
  @CsvSource({
    "volumetype, none, 300, none",
    "volumetype, replicate:2, 150, replicate:2",
    "volumetype, disperse:2:1, 200, disperse:2:1",
    "volumetype, disperse:4:2, 0, disperse:4:2",
    "snapfactor, 2.50, 40, 'replicate:3,snapfactor=2.5'"
  })
  void theRoomIsThatOfTheClassesOwnVolumes(String name, String value, long gib, String shape) {
    Pool pool = pools(inA().parameter(name, value)).get(0);

    assertThat(pool.freeBytes()).hasValue(gib * GIB);
    assertThat(pool.name()).isEqualTo("heketi/" + A + "/" + shape);
  }

  @ParameterizedTest
  @CsvSource({
    "9 9 9 9, 3, 12",
    "100 10 10, 3, 10",
    "100 10 10, 2, 20",
    "100 100, 3, 0",
    "7 5, 1, 12"
  })
  void aLargeNodeCannotHoldTwoCopies(String nodes, int copies, long expected) {
    List<Long> sizes = Stream.of(nodes.split(" ")).map(Long::valueOf).toList();
    assertThat(HeketiSpace.largestBrick(sizes, copies)).isEqualTo(expected);
  }

  @Test
  void anOfflineNodeOffersNothing() {
    heketi.takeOffline("10.0.0.3");

    assertThat(pools(inA()).get(0).freeBytes()).hasValue(0);
    assertThat(pools(inA().parameter("volumetype", "replicate:2")).get(0).freeBytes())
        .hasValue(100 * GIB);
  }

  @Test
  void whatHeketiCannotTellIsLeftOut() {
    Pool arbiter = pools(inA().parameter("volumeoptions", "user.heketi.arbiter true")).get(0);
    assertThat(arbiter.totalBytes()).isEmpty();
    assertThat(arbiter.freeBytes()).isEmpty();
    assertThat(davit.usedBytes(provision("v"))).isEmpty();

    heketi.inject(Fault.answer("GET /db/dump", 403, "blocked by a proxy"));
    Pool pool = pools(inA()).get(0);
    assertThat(pool.promisedBytes()).isEmpty();
    assertThat(pool.freeBytes()).hasValue(99 * GIB);
  }

  @Test
  void overcommitAndAnUnknownClusterAreRefused() {
    fails(
        ErrorKind.INVALID,
        "overcommit cannot go with resturl",
        () -> davit.provision(spec("v").parameter("overcommit", "2").build()));
    fails(
        ErrorKind.INVALID,
        "has no cluster",
        () -> pools(spec("any").parameter("clusterid", "c".repeat(32))));
  }
}
