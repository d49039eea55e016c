package io.davit.csi;

import io.davit.core.Usage;
import io.davit.core.Volumes;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What a driver remembers of a volume until it is unstaged. None of it survives a restart. */
final class StagedMemory {
  private volatile @Nullable Volumes withSecrets;
  private volatile @Nullable Usage usage;
  private volatile long measuredAt;

  /** Repairs and growth need the secrets, and a client may send them only with NodeStageVolume. */
  void keep(Volumes runtimeWithSecrets) {
    withSecrets = runtimeWithSecrets;
  }

  Optional<Volumes> withSecrets() {
    return Optional.ofNullable(withSecrets);
  }

  /** Keeps the figures of a mount that works. */
  void note(Usage measured) {
    if (measured.problem().isEmpty()) {
      measuredAt = System.nanoTime();
      usage = measured;
    }
  }

  Optional<Usage> lastUsage() {
    return Optional.ofNullable(usage);
  }

  Optional<Duration> usageAge() {
    return lastUsage().map(known -> Duration.ofNanos(System.nanoTime() - measuredAt));
  }
}
