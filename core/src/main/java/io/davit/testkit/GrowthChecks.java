package io.davit.testkit;

import static io.davit.testkit.ContractFixture.assertRefused;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.Capability;
import io.davit.core.VolumeSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.SplittableRandom;

/** The contract's tests of expansion. */
record GrowthChecks(ContractFixture test) {
  /** The largest volume that a test fills with data. */
  private static final long MAX_FILLED_BYTES = 64 * Sizes.MIB;

  /** On a smaller device, the file system's own records may take all that it has gained. */
  private static final long MIN_FILLED_DEVICE_BYTES = 8 * Sizes.MIB;

  void expandingTwiceGrowsOnceAndNeverShrinks() {
    Volume volume = test.newVolume("expand");
    long wanted = 2 * volume.sizeBytes();
    if (!test.can(Capability.EXPAND)) {
      assertRefused(ErrorKind.UNSUPPORTED, () -> test.davit().expand(volume, wanted));
      return;
    }
    long grown = test.davit().expand(volume, wanted).sizeBytes();
    test.restart();

    assertThat(grown).isGreaterThanOrEqualTo(wanted);
    assertThat(test.davit().expand(volume, wanted).sizeBytes()).isEqualTo(grown);
    assertThat(test.davit().expand(volume, volume.sizeBytes()).sizeBytes())
        .as("after a stale request")
        .isEqualTo(grown);
    assertRefused(ErrorKind.INVALID, () -> test.davit().expand(volume, volume.sizeBytes() - 1));
  }

  void aGrownVolumeHasItsNewRoom() throws IOException {
    if (test.refusesToProvision() || !test.can(Capability.EXPAND)) {
      return;
    }
    VolumeSpec spec = test.request("grown");
    Volume volume = test.provision(spec);
    Expansion expansion = test.davit().expand(volume, 2 * volume.sizeBytes());
    long grown = expansion.sizeBytes();
    test.restart();

    // A back end may insist on either size: the present one, or the first one.
    Optional<Volume> found =
        test.names()
            .provisionUnlessTaken(spec.toBuilder().sizeBytes(grown).build())
            .or(() -> test.names().provisionUnlessTaken(spec));
    assertThat(found.map(Volume::sizeBytes).orElse(0L))
        .as("the size that provision finds after expand")
        .isGreaterThanOrEqualTo(grown);
    boolean tinyDevice = expansion.nodeStepNeeded() && volume.sizeBytes() < MIN_FILLED_DEVICE_BYTES;
    if (test.holdsFiles(volume) && volume.sizeBytes() <= MAX_FILLED_BYTES && !tinyDevice) {
      Path target = test.scratch("target");
      test.mount(found.orElseThrow(), target);
      // Random, so that compression cannot make it fit.
      byte[] data = new byte[Math.toIntExact(volume.sizeBytes() + volume.sizeBytes() / 16)];
      new SplittableRandom(0).nextBytes(data);
      assertThatCode(() -> Files.write(target.resolve("large"), data))
          .as("writing more than the old size after expand")
          .doesNotThrowAnyException();
    }
  }
}
