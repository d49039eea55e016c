package io.davit.core.micrometer;

import static java.util.Objects.requireNonNull;

import io.davit.api.Pool;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;

/**
 * Shows pools as the gauges {@code davit.pool.size}, {@code davit.pool.free} and {@code
 * davit.pool.promised}, in bytes, tagged with {@code plugin}, {@code pool} and {@code node}. A
 * figure that is not known has no gauge.
 */
public final class PoolMetrics implements AutoCloseable {
  // Prometheus keeps the word "total" for counters, and would drop it from a gauge's name.
  private static final Map<String, Function<Pool, OptionalLong>> FIGURES =
      Map.of(
          "davit.pool.size", Pool::totalBytes,
          "davit.pool.free", Pool::freeBytes,
          "davit.pool.promised", Pool::promisedBytes);

  private final MeterRegistry registry;
  private final Map<Object, Set<Series>> reported = new HashMap<>();
  private final Map<Series, Shown> shown = new HashMap<>();
  private boolean closed;

  private record Series(String name, Tags tags) {}

  private record Shown(Meter gauge, AtomicLong bytes, Set<Object> sources) {}

  public PoolMetrics(MeterRegistry registry) {
    this.registry = registry;
  }

  /**
   * Replaces all that one source has reported. A pool that several sources share shows the newest
   * figures, until the last of them drops it.
   *
   * @param source what was asked, such as a class; it is compared with {@code equals}
   * @param node the node that holds the pools; empty if they are on none
   */
  public synchronized void report(Object source, String pluginId, String node, List<Pool> pools) {
    if (closed) {
      return;
    }
    Map<Series, Long> figures = new HashMap<>();
    for (Pool pool : pools) {
      Tags tags = Tags.of("plugin", pluginId, "pool", pool.name(), "node", node);
      FIGURES.forEach(
          (name, figure) ->
              figure.apply(pool).ifPresent(bytes -> figures.put(new Series(name, tags), bytes)));
    }
    figures.forEach(
        (series, bytes) -> {
          Shown one = shown.computeIfAbsent(series, unused -> show(series, bytes));
          one.bytes().set(bytes);
          one.sources().add(source);
        });
    for (Series series : reported.getOrDefault(source, Set.of())) {
      if (!figures.containsKey(series)) {
        release(series, source);
      }
    }
    reported.compute(source, (unused, old) -> figures.isEmpty() ? null : figures.keySet());
  }

  /** Drops a source that has gone, or that no longer answers. */
  public void forget(Object source) {
    report(source, "", "", List.of());
  }

  private Shown show(Series series, long first) {
    AtomicLong bytes = new AtomicLong(first);
    Meter gauge =
        Gauge.builder(series.name(), bytes::get)
            .baseUnit("bytes")
            .tags(series.tags())
            .register(registry);
    return new Shown(gauge, bytes, new HashSet<>());
  }

  private void release(Series series, Object source) {
    Shown one = requireNonNull(shown.get(series));
    one.sources().remove(source);
    if (one.sources().isEmpty()) {
      shown.remove(series);
      registry.remove(one.gauge());
    }
  }

  /** Removes its gauges. */
  @Override
  public synchronized void close() {
    List.copyOf(reported.keySet()).forEach(this::forget);
    closed = true;
  }
}
