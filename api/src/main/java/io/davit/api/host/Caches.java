package io.davit.api.host;

import com.github.benmanes.caffeine.cache.Cache;
import java.time.Duration;

/** Makes caches that follow the runtime's clock and start no thread. */
public interface Caches {
  /** Returns a new cache whose entries expire this long after they were written. */
  <K, V> Cache<K, V> create(Duration lifetime, long maxEntries);
}
