package io.davit.plugins.azurefile.model;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.Names;
import io.davit.api.host.Caches;
import io.davit.api.host.Locks;
import java.time.Duration;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** A cache in which calls that miss at the same time share one request to Azure. */
public final class SharedLoads<K, V> {
  private final Cache<K, V> cache;
  private final Locks locks;
  private final String lockPrefix;

  public SharedLoads(String name, Duration lifetime, Caches caches, Locks locks) {
    this.cache = caches.create(lifetime, 1000);
    this.locks = locks;
    this.lockPrefix = name + "/";
  }

  public V get(K key, Supplier<V> loader) {
    V cached = cache.getIfPresent(key);
    if (cached != null) {
      return cached;
    }
    // Caffeine's own loading would ignore the deadline, and can hold up other keys.
    return locks.call(
        lockPrefix + Names.digest(key.toString(), 32),
        () -> {
          V value = cache.getIfPresent(key);
          if (value == null) {
            value = loader.get();
            cache.put(key, value);
          }
          return value;
        });
  }

  /** Changes a value if it is cached. */
  public void update(K key, UnaryOperator<V> change) {
    cache.asMap().computeIfPresent(key, (unused, value) -> change.apply(value));
  }

  /** Drops a value, unless another call has already replaced it. */
  public void drop(K key, V stale) {
    cache.asMap().remove(key, stale);
  }
}
