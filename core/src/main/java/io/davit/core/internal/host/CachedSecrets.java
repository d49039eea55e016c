package io.davit.core.internal.host;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.ObjectRef;
import io.davit.api.SecretData;
import io.davit.api.host.Caches;
import io.davit.api.host.Secrets;
import io.davit.core.ObjectStore;
import io.davit.core.SecretSource;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.WeakHashMap;
import java.util.stream.Stream;

/** Asks the host's sources and then the store. A Secret that is missing is asked for each time. */
public final class CachedSecrets implements Secrets {
  private static final Duration LIFETIME = Duration.ofSeconds(30);
  private static final int MAX_ENTRIES = 1000;

  private final List<SecretSource> sources;
  private final ObjectStore store;
  private final CurrentCall calls;
  private final Cache<ObjectRef, SecretData> cache;

  private final Map<CallScope, Map<ObjectRef, SecretData>> lent =
      Collections.synchronizedMap(new WeakHashMap<>());

  CachedSecrets(List<SecretSource> first, ObjectStore store, CurrentCall calls, Caches caches) {
    this.sources = Stream.concat(first.stream(), Stream.of(store)).toList();
    this.store = store;
    this.calls = calls;
    this.cache = caches.create(LIFETIME, MAX_ENTRIES);
  }

  @Override
  public Optional<SecretData> find(ObjectRef ref) {
    return Optional.ofNullable(lent.getOrDefault(calls.get(), Map.of()).get(ref))
        .or(() -> findStored(ref));
  }

  /** Lets the present call, and no other, find a Secret with this data whatever is stored. */
  public void lend(ObjectRef ref, SecretData data) {
    lent.put(calls.get(), Map.of(ref, data));
  }

  /** Like {@link #find}, but passes over what was lent. */
  public Optional<SecretData> findStored(ObjectRef ref) {
    CallScope call = calls.get();
    call.secretsRead().add(ref);
    // Not a loading cache: one slow look-up would hold up other keys.
    return Optional.ofNullable(cache.getIfPresent(ref)).or(() -> fetch(ref)).map(call::saw);
  }

  @Override
  public void invalidate(ObjectRef ref) {
    cache.invalidate(ref);
  }

  public void put(ObjectRef ref, SecretData data) {
    store.putSecret(ref, calls.get().saw(data));
    invalidate(ref);
  }

  public void remove(ObjectRef ref) {
    store.removeSecret(ref);
    invalidate(ref);
  }

  private Optional<SecretData> fetch(ObjectRef ref) {
    for (SecretSource source : sources) {
      Optional<SecretData> found = source.findSecret(ref);
      if (found.isPresent()) {
        cache.put(ref, found.get());
        return found;
      }
    }
    return Optional.empty();
  }
}
