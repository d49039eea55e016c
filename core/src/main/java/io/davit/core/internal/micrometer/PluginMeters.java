package io.davit.core.internal.micrometer;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.LongTaskTimer;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.config.MeterFilter;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;

/**
 * Gives each loaded plugin its own view of the host's registry. A gauge calls the plugin's code, so
 * it must leave with the plugin: it would keep the old classes in memory, and hide the gauge of the
 * next version. Counters and timers stay, and go on counting after an upgrade.
 */
public final class PluginMeters {
  private final MeterRegistry host;
  private final List<View> views = new CopyOnWriteArrayList<>();

  /** A plugin's registry, in types that a host without Micrometer can load. */
  public record Opened(Object registry, Runnable release) {}

  /** With no registry from the host, meters work and are published nowhere. */
  public PluginMeters(Optional<Object> registry) {
    host = registry.map(MeterRegistry.class::cast).orElseGet(CompositeMeterRegistry::new);
  }

  public synchronized Opened open() {
    View view = new View();
    view.add(host);
    views.add(view);
    return new Opened(view, () -> release(view));
  }

  private synchronized void release(View gone) {
    List<Meter> gauges =
        gone.getMeters().stream()
            .filter(meter -> callsPlugin(meter) && gone.ofPlugins.contains(meter.getId()))
            .toList();
    gauges.forEach(gone::remove);
    gone.remove(host);
    views.remove(gone);
    Set<Meter.Id> freed = gauges.stream().map(Meter::getId).collect(Collectors.toSet());
    for (View view : views) {
      if (view.getMeters().stream().anyMatch(meter -> freed.contains(meter.getId()))) {
        // Joining again registers the gauges whose names were taken until now.
        view.remove(host);
        view.add(host);
      }
    }
  }

  private static boolean callsPlugin(Meter meter) {
    return !(meter instanceof Counter
        || meter instanceof Timer
        || meter instanceof LongTaskTimer
        || meter instanceof DistributionSummary);
  }

  /** The registry that one loaded plugin is given. */
  private final class View extends CompositeMeterRegistry {
    /** Those of its meters that the host did not have already, such as {@code jvm.threads.live}. */
    private final Set<Meter.Id> ofPlugins = ConcurrentHashMap.newKeySet();

    private View() {
      super(host.config().clock());
      // A filter, since it is asked before the meter reaches the host.
      config().meterFilter(MeterFilter.accept(this::noteOwner));
    }

    private boolean noteOwner(Meter.Id id) {
      if (views.stream().anyMatch(view -> view.ofPlugins.contains(id))
          || host.find(id.getName()).tags(id.getTags()).meter() == null) {
        ofPlugins.add(id);
      }
      return false; // Leaves the decision to other filters.
    }

    /** Does nothing, since it would close the host's registry. */
    @Override
    public void close() {}
  }
}
