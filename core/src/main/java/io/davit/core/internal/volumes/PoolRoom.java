package io.davit.core.internal.volumes;

import io.davit.api.Pool;
import io.davit.core.Room;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.LongStream;

/** The rule by which a pool's figures and a class's {@code overcommit} give its room. */
public record PoolRoom(Pool pool, Optional<BigDecimal> overcommit) implements Room {
  private static final BigDecimal MOST = BigDecimal.valueOf(Long.MAX_VALUE);

  @Override
  public OptionalLong availableBytes() {
    return isLimited() ? unpromisedBytes() : pool.freeBytes();
  }

  @Override
  public OptionalLong largestVolumeBytes() {
    OptionalLong room = pool.isThin() && !isLimited() ? OptionalLong.empty() : availableBytes();
    return LongStream.concat(room.stream(), pool.largestVolumeBytes().stream()).min();
  }

  private boolean isLimited() {
    return pool.isThin() && overcommit.isPresent();
  }

  private OptionalLong unpromisedBytes() {
    if (pool.totalBytes().isEmpty() || pool.promisedBytes().isEmpty()) {
      return OptionalLong.empty();
    }
    BigDecimal total = BigDecimal.valueOf(pool.totalBytes().getAsLong());
    long limit = total.multiply(overcommit.orElseThrow()).min(MOST).longValue();
    return OptionalLong.of(Math.max(0, limit - pool.promisedBytes().getAsLong()));
  }
}
