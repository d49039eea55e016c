package io.davit.core.internal.moving;

import io.davit.api.ObjectRef;
import io.davit.core.internal.mirror.PassProgress;
import io.davit.core.moves.MovePhase;
import io.davit.core.moves.MoveProgress;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;

/** A move's progress. */
public record MoveStep(ObjectRef claim, MovePhase phase, PassProgress progress)
    implements MoveProgress {

  /** Returns a step that counts no bytes. */
  public static MoveStep of(ObjectRef claim, MovePhase phase, String step) {
    return new MoveStep(
        claim,
        phase,
        new PassProgress(step, OptionalLong.empty(), OptionalLong.empty(), Duration.ZERO));
  }

  @Override
  public String step() {
    return progress.step();
  }

  @Override
  public OptionalLong doneBytes() {
    return progress.doneBytes();
  }

  @Override
  public OptionalLong totalBytes() {
    return progress.totalBytes();
  }

  @Override
  public OptionalLong bytesPerSecond() {
    long millis = progress.elapsed().toMillis();
    long rate = millis == 0 ? 0 : (long) (1000.0 * doneBytes().orElse(0) / millis);
    return rate == 0 ? OptionalLong.empty() : OptionalLong.of(rate);
  }

  @Override
  public Optional<Duration> timeLeft() {
    long left = totalBytes().orElse(0) - doneBytes().orElse(0);
    return bytesPerSecond().stream().mapToObj(rate -> Duration.ofSeconds(left / rate)).findFirst();
  }
}
