package io.davit.core.internal.controller;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.ItemStore;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An informer that keeps a small summary of each object in place of the object. Its listener hears
 * only of changes to a summary, so edits that do not matter queue nothing.
 *
 * @param <S> the summary, which has a meaningful {@code equals}
 */
final class SummaryInformer<S> implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(SummaryInformer.class);

  private final ClusterApi api;
  private final ApiResource kind;
  private final Function<ObjectNode, S> summarise;
  private final Function<S, List<String>> indexKeys;
  private final Map<String, S> summaries = new ConcurrentHashMap<>();
  private final Map<String, Set<String>> index = new ConcurrentHashMap<>();
  private final CompletableFuture<Void> synced = new CompletableFuture<>();
  private volatile Listener<S> listener = (before, after) -> {};
  private @Nullable SharedIndexInformer<GenericKubernetesResource> informer;
  private boolean closed;

  /** Called on the informer's thread once {@link #find} shows the change, so it must not block. */
  interface Listener<S> {
    void changed(@Nullable S before, @Nullable S after);
  }

  SummaryInformer(
      ClusterApi api,
      ApiResource kind,
      Function<ObjectNode, S> summarise,
      Function<S, List<String>> indexKeys) {
    this.api = api;
    this.kind = kind;
    this.summarise = summarise;
    this.indexKeys = indexKeys;
  }

  void listen(Listener<S> changes) {
    listener = changes;
  }

  /** Starts it unless it runs; the result completes when the first list has been taken in. */
  synchronized CompletableFuture<Void> start() {
    if (informer == null && !closed) {
      informer = api.informer(kind);
      informer
          .removeNamespaceIndex()
          .itemStore(new Store())
          .exceptionHandler((started, error) -> true);
      informer.start().thenRun(() -> synced.complete(null));
    }
    return synced;
  }

  Optional<S> find(String key) {
    return Optional.ofNullable(summaries.get(key));
  }

  Collection<S> all() {
    return summaries.values();
  }

  Stream<S> indexed(String indexKey) {
    return index.getOrDefault(indexKey, Set.of()).stream().flatMap(key -> find(key).stream());
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (informer != null) {
      informer.stop();
    }
  }

  private void replace(String key, @Nullable S after) {
    S before = after == null ? summaries.remove(key) : summaries.put(key, after);
    if (Objects.equals(before, after)) {
      return;
    }
    List<String> now = after == null ? List.of() : indexKeys.apply(after);
    now.forEach(
        name -> index.computeIfAbsent(name, unused -> ConcurrentHashMap.newKeySet(1)).add(key));
    for (String name : before == null ? List.<String>of() : indexKeys.apply(before)) {
      if (!now.contains(name)) {
        index.computeIfPresent(
            name, (unused, keys) -> keys.remove(key) && keys.isEmpty() ? null : keys);
      }
    }
    listener.changed(before, after);
  }

  /** The informer needs only the keys, to tell what has gone after a new list. */
  private final class Store implements ItemStore<GenericKubernetesResource> {
    @Override
    public String getKey(GenericKubernetesResource object) {
      ObjectMeta metadata = object.getMetadata();
      return Meta.key(Objects.toString(metadata.getNamespace(), ""), metadata.getName());
    }

    @Override
    public @Nullable GenericKubernetesResource put(String key, GenericKubernetesResource object) {
      GenericKubernetesResource before = get(key);
      try {
        object.getMetadata().setManagedFields(List.of());
        replace(key, summarise.apply(api.toTree(object)));
      } catch (RuntimeException e) {
        // One odd object must not stop the informer.
        LOG.error("cannot take in {} {}", kind, key, e);
      }
      return before;
    }

    @Override
    public @Nullable GenericKubernetesResource remove(String key) {
      GenericKubernetesResource before = get(key);
      replace(key, null);
      return before;
    }

    @Override
    public @Nullable GenericKubernetesResource get(String key) {
      return summaries.containsKey(key) ? stub(key) : null;
    }

    @Override
    public Stream<String> keySet() {
      return summaries.keySet().stream();
    }

    @Override
    public Stream<GenericKubernetesResource> values() {
      return keySet().map(this::stub);
    }

    @Override
    public int size() {
      return summaries.size();
    }

    @Override
    public boolean isFullState() {
      return false;
    }

    private GenericKubernetesResource stub(String key) {
      int slash = key.indexOf('/');
      ObjectMeta metadata = new ObjectMeta();
      metadata.setNamespace(slash < 0 ? null : key.substring(0, slash));
      metadata.setName(key.substring(slash + 1));
      GenericKubernetesResource stub = new GenericKubernetesResource();
      stub.setMetadata(metadata);
      return stub;
    }
  }
}
