package io.davit.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Capability;
import java.util.OptionalLong;

/** The contract's test of what a volume is said to hold. */
record UsageChecks(ContractFixture test) {
  /** Room for what a back end puts into a new volume. */
  private static final long LEEWAY = Sizes.MIB;

  void usageIsTheVolumesOwnOrUnknown() {
    Volume volume = test.newVolume("usage");

    OptionalLong used = test.davit().usedBytes(volume);

    used.ifPresent(
        bytes ->
            assertThat(bytes)
                .as("the usage of a new volume, which must be neither its size nor its pool's")
                .isLessThan(Math.max(LEEWAY, volume.sizeBytes() / 2)));
    if (!test.can(Capability.PROVISION)) {
      return;
    }
    test.davit().delete(volume);
    try {
      assertThat(test.davit().usedBytes(volume)).as("the usage of a deleted volume").isEmpty();
    } catch (StorageException e) {
      assertThat(e.kind()).as(e.getMessage()).isNotEqualTo(ErrorKind.FAILED);
    }
  }
}
