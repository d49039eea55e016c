package io.davit.csi;

import io.davit.api.DevicePaths;
import io.davit.core.MountHealth;
import io.davit.core.Usage;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;

/** The meters of one mounted volume. A figure that is not known has no meter, and never reads 0. */
final class MountMeters {
  private enum Figure {
    UP("davit.mount.up"),
    FAILURES("davit.mount.failures"),
    PATHS("davit.mount.paths"),
    PATHS_LOST("davit.mount.paths.lost"),
    SIZE("davit.volume.size"),
    USED("davit.volume.used"),
    FREE("davit.volume.free");

    final String meter;

    Figure(String meter) {
      this.meter = meter;
    }
  }

  private record Shown(Meter meter, AtomicLong value) {}

  private final MeterRegistry registry;
  private final Map<Figure, Shown> shown = new EnumMap<>(Figure.class);
  private Tags tags = Tags.empty();

  MountMeters(MeterRegistry registry) {
    this.registry = registry;
  }

  void show(Tags labels, MountHealth health, long failures, Optional<Usage> last) {
    if (!labels.equals(tags)) {
      remove();
      tags = labels;
    }
    boolean up = health.state() == MountHealth.State.UP;
    Optional<Usage> usage = last.filter(known -> up);
    Optional<DevicePaths> paths = health.paths();
    set(Figure.UP, Optional.of(up ? 1L : 0L));
    set(Figure.FAILURES, Optional.of(failures));
    set(Figure.PATHS, paths.map(all -> (long) all.count()));
    set(Figure.PATHS_LOST, paths.map(all -> (long) all.lost().size()));
    set(Figure.SIZE, usage.map(Usage::totalBytes).filter(size -> size > 0));
    set(Figure.USED, usage.filter(NodeReplies::knowsUsedBytes).map(Usage::usedBytes));
    // A raw device has no free space to tell of.
    set(
        Figure.FREE,
        usage.filter(known -> health.availableBytes().isPresent()).map(Usage::availableBytes));
  }

  void remove() {
    shown.values().forEach(one -> registry.remove(one.meter()));
    shown.clear();
  }

  private void set(Figure figure, Optional<Long> value) {
    if (value.isPresent()) {
      shown
          .computeIfAbsent(figure, unused -> register(figure, value.get()))
          .value()
          .set(value.get());
    } else {
      Optional.ofNullable(shown.remove(figure)).ifPresent(one -> registry.remove(one.meter()));
    }
  }

  private Shown register(Figure figure, long first) {
    AtomicLong value = new AtomicLong(first);
    Meter meter =
        switch (figure) {
          case FAILURES ->
              FunctionCounter.builder(figure.meter, value, AtomicLong::get)
                  .tags(tags)
                  .register(registry);
          case SIZE, USED, FREE ->
              Gauge.builder(figure.meter, value::get)
                  .baseUnit("bytes")
                  .tags(tags)
                  .register(registry);
          case UP, PATHS, PATHS_LOST ->
              Gauge.builder(figure.meter, value::get).tags(tags).register(registry);
        };
    return new Shown(meter, value);
  }
}
