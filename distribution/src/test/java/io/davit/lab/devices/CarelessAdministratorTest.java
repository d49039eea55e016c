package io.davit.lab.devices;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.careless.CarelessRun;
import io.davit.lab.careless.Coverage;
import org.junit.jupiter.api.Test;

/** The short form of {@code lab/soak --careless}. */
class CarelessAdministratorTest {
  @Test
  void noVolumeIsLostOrCrossed() {
    Coverage coverage = new Coverage();
    for (long seed : new long[] {1, 2, 3, 5}) {
      CarelessRun.play(seed, 300, coverage);
    }

    assertThat(coverage.missed()).as("never exercised, of %s", coverage).isEmpty();
  }
}
