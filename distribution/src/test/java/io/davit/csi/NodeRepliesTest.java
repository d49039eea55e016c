package io.davit.csi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.davit.core.Usage;
import io.davit.csi.wire.NodeGetVolumeStatsResponse;
import io.davit.csi.wire.NodeGetVolumeStatsResponse.Amount;
import io.davit.csi.wire.NodeGetVolumeStatsResponse.Unit;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class NodeRepliesTest {
  private record Figures(
      long totalBytes,
      long usedBytes,
      long availableBytes,
      long totalInodes,
      long usedInodes,
      long availableInodes,
      boolean isMeasured)
      implements Usage {
    @Override
    public Optional<String> problem() {
      return Optional.empty();
    }
  }

  @Test
  void anEmptyVolumeHasFigures() {
    assertThat(stats(new Figures(900, 0, 500, 90, 1, 50, true)).getUsageList())
        .extracting(Amount::getUnit, Amount::getTotal, Amount::getUsed, Amount::getAvailable)
        .containsExactly(tuple(Unit.BYTES, 900L, 0L, 500L), tuple(Unit.INODES, 90L, 1L, 50L));
  }

  @Test
  void aDirectoryThatIsNotMeasuredYetHasNoneAndIsHealthy() {
    NodeGetVolumeStatsResponse stats = stats(new Figures(900, 0, 500, 90, 0, 50, false));

    assertThat(stats.getUsageList()).isEmpty();
    assertThat(stats.getVolumeCondition().getAbnormal()).isFalse();
  }

  @Test
  void aFullDiskDoesNotMakeAnUnmeasuredDirectoryEmpty() {
    assertThat(stats(new Figures(900, 0, 0, 90, 0, 50, false)).getUsageList()).isEmpty();
  }

  @Test
  void aRawDeviceKeepsItsSize() {
    assertThat(stats(new Figures(900, 0, 0, 0, 0, 0, false)).getUsageList())
        .extracting(Amount::getTotal)
        .containsExactly(900L);
  }

  private static NodeGetVolumeStatsResponse stats(Usage usage) {
    return NodeReplies.stats(usage, Optional.empty());
  }
}
