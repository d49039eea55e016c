package io.davit.core.internal.catalog;

import static java.util.Objects.requireNonNull;

import io.davit.core.internal.objects.Key;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Runs the work of one {@code apply}. A copy begins once the work on its source has ended. */
final class Workers implements AutoCloseable {
  /** Each class has workers of its own, so that a hung server delays no other class's claims. */
  private static final int PER_CLASS = 8;

  private final Map<String, ExecutorService> pools = new HashMap<>();
  private final Map<Key, CompletableFuture<Boolean>> ended = new HashMap<>();
  private final Map<Key, Key> waitsFor = new HashMap<>();

  /** Announces work on an object. All is announced before any is submitted. */
  void expect(Key key) {
    ended.put(key, new CompletableFuture<>());
  }

  <T> Future<T> submit(Key key, Optional<Key> source, String className, Supplier<T> work) {
    ExecutorService pool =
        pools.computeIfAbsent(
            className,
            unused ->
                Executors.newFixedThreadPool(PER_CLASS, task -> new Thread(task, "davit-apply")));
    Optional<Key> first = source.filter(each -> !leadsTo(each, key));
    first.ifPresent(each -> waitsFor.put(key, each));
    CompletableFuture<Boolean> own = requireNonNull(ended.get(key));
    return first
        .map(ended::get)
        .orElseGet(() -> CompletableFuture.completedFuture(true))
        .thenApplyAsync(unused -> work.get(), pool)
        .whenComplete((result, failure) -> own.complete(true));
  }

  @Override
  public void close() {
    pools.values().forEach(ExecutorService::shutdownNow);
  }

  /** Two commands at once can store sources that form a circle, which must fail and not hang. */
  private boolean leadsTo(Key from, Key to) {
    return Stream.iterate(from, Objects::nonNull, waitsFor::get).anyMatch(to::equals);
  }
}
