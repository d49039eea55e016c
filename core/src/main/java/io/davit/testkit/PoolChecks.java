package io.davit.testkit;

import static io.davit.testkit.ContractFixture.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.CapacityReporter;
import io.davit.api.ErrorKind;
import io.davit.api.Pool;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.Room;
import io.davit.core.VolumeSpec;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;

/** The contract's tests of pools. They expect nobody else to make volumes there meanwhile. */
record PoolChecks(ContractFixture test) {
  /** The digits that a multiple may have after its point. */
  private static final int SCALE = 4;

  void aPoolCountsWhatItHasPromised() {
    if (!test.can(Capability.REPORT_CAPACITY)) {
      assertRefused(ErrorKind.UNSUPPORTED, () -> test.davit().room(test.request("refused")));
      return;
    }
    List<Pool> before = pools();
    assertThat(before).extracting(Pool::name).as("the pools' names").doesNotHaveDuplicates();
    for (Pool pool : before) {
      assertThat(pool.freeBytes().orElse(0))
          .as("the free bytes of %s", pool)
          .isLessThanOrEqualTo(pool.totalBytes().orElse(Long.MAX_VALUE));
    }
    if (!test.can(Capability.PROVISION) || !tellPromises(before)) {
      return;
    }
    Volume volume = test.provision(test.request("promised"));
    test.restart();

    // A back end may keep several copies, or room for its own records.
    assertThat(promised(pools()))
        .as("the promised bytes after a provision")
        .isGreaterThanOrEqualTo(promised(before) + volume.sizeBytes());
    test.davit().delete(volume);
    assertThat(promised(pools()))
        .as("the promised bytes after a delete")
        .isEqualTo(promised(before));
  }

  void overcommitIsNeverPassed() {
    if (!test.plugin().info().parameters().contains(CapacityReporter.OVERCOMMIT)) {
      return;
    }
    assertThat(test.plugin().capabilities())
        .as("the capabilities of a plugin that declares OVERCOMMIT")
        .contains(Capability.REPORT_CAPACITY);
    List<Pool> pools = pools();
    if (pools.size() != 1 || !pools.get(0).isThin() || pools.get(0).totalBytes().isEmpty()) {
      return;
    }
    Volume first = test.provision(test.request("first"));
    Pool pool = pools().get(0);
    assertThat(pool.promisedBytes()).as("the promised bytes of a thin pool").isPresent();
    BigDecimal multiple =
        BigDecimal.valueOf(promised(List.of(pool)) + 2 * first.sizeBytes())
            .divide(BigDecimal.valueOf(pool.totalBytes().getAsLong()), SCALE, RoundingMode.UP);
    long room = test.davit().room(limited("room", multiple)).get(0).availableBytes().orElseThrow();

    VolumeSpec tooLarge = limited("large", multiple).toBuilder().sizeBytes(room + 1).build();
    assertRefused(ErrorKind.NO_ROOM, () -> test.provision(tooLarge));
    VolumeSpec fits = limited("fits", multiple);
    Volume volume = test.provision(fits);
    if (test.can(Capability.EXPAND)) {
      assertRefused(ErrorKind.NO_ROOM, () -> test.davit().expand(volume, room + 1));
      // A pool that counts the growing volume itself has no room for this.
      long wanted = 2 * volume.sizeBytes();
      assertThat(test.davit().expand(volume, wanted).sizeBytes()).isGreaterThanOrEqualTo(wanted);
    }
  }

  private VolumeSpec limited(String word, BigDecimal multiple) {
    return test.request(word).toBuilder()
        .parameter(CapacityReporter.OVERCOMMIT.name(), multiple.toPlainString())
        .build();
  }

  /** Returns none if this class's back end cannot tell. */
  private List<Pool> pools() {
    try {
      return test.davit().room(test.request("pools")).stream().map(Room::pool).toList();
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.UNSUPPORTED) {
        throw e;
      }
      return List.of();
    }
  }

  private static boolean tellPromises(List<Pool> pools) {
    return !pools.isEmpty() && pools.stream().allMatch(pool -> pool.promisedBytes().isPresent());
  }

  private static long promised(List<Pool> pools) {
    return pools.stream().mapToLong(pool -> pool.promisedBytes().orElse(0)).sum();
  }
}
