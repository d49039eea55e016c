package io.davit.core.internal.calls;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.Pool;
import io.davit.api.host.Caches;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.DoubleAdder;
import java.util.function.Supplier;

/**
 * Tells whether one plugin's thin pools have promised more than their size, with few looks at the
 * back end.
 *
 * <p>A look is kept for a minute. What this runtime has promised and freed since, in whichever
 * pool, bounds the truth from both sides. Only if the pool's size lies between the bounds is there
 * another look. Sums are doubles, which absurd sizes cannot overflow.
 */
public final class PromiseTally {
  private static final Duration LIFETIME = Duration.ofMinutes(1);
  private static final int MAX_CLASSES = 1000;

  private final DoubleAdder promised = new DoubleAdder();
  private final DoubleAdder freed = new DoubleAdder();
  private final Cache<String, AtomicReference<Look>> looks;
  private final Cache<String, String> poolNames;

  /** A pool, or empty if nothing is known of it, and the sums as they were before the look. */
  private record Look(Optional<Pool> pool, double promisedBefore, double freedBefore) {}

  PromiseTally(Caches caches) {
    looks = caches.create(LIFETIME, MAX_CLASSES);
    poolNames = caches.create(LIFETIME, MAX_CLASSES);
  }

  /** Returns, by a word for each class, the pool that its last volume went to. It is a guess. */
  public Map<String, String> poolNames() {
    return poolNames.asMap();
  }

  public void promised(long bytes) {
    promised.add((double) bytes);
  }

  public void freed(long bytes) {
    freed.add((double) bytes);
  }

  /**
   * Returns the pool if it has promised more than its size.
   *
   * @param key the same only for requests that go to one pool
   * @param look returns the pool with its size and all its promises, if they are known
   */
  public Optional<Pool> overdrawn(String key, Supplier<Optional<Pool>> look) {
    AtomicReference<Look> slot = looks.get(key, unused -> new AtomicReference<>());
    synchronized (slot) {
      Look last = slot.get();
      if (last == null || isInDoubt(last)) {
        double promisedBefore = promised.sum();
        double freedBefore = freed.sum();
        last = new Look(look.get(), promisedBefore, freedBefore);
        slot.set(last);
      }
      return last.pool().filter(pool -> excess(pool) > 0);
    }
  }

  private boolean isInDoubt(Look look) {
    return look.pool()
        .map(PromiseTally::excess)
        .filter(
            excess ->
                excess > 0
                    ? excess <= freed.sum() - look.freedBefore()
                    : -excess < promised.sum() - look.promisedBefore())
        .isPresent();
  }

  private static double excess(Pool pool) {
    return (double) (pool.promisedBytes().orElseThrow() - pool.totalBytes().orElseThrow());
  }
}
