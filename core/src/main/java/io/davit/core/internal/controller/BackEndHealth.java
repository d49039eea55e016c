package io.davit.core.internal.controller;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.controller.EventRecorder.Subject;
import io.davit.core.internal.controller.PolledRooms.Site;
import io.davit.core.internal.objects.ClassObject;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Reports whether each class's back end answers: as the gauge {@code davit.back.end.up}, and as an
 * event on the class when that changes.
 */
final class BackEndHealth implements AutoCloseable {
  private final MeterRegistry registry;
  private final EventRecorder events;
  private final Map<Tags, Series> shown = new HashMap<>();
  private boolean closed;

  /** A class's back end, as seen from one site. */
  record BackEnd(ClassObject storageClass, String plugin, Site site) {
    private Tags tags() {
      return Tags.of(
          "plugin", plugin, "class", storageClass.name(), "node", site.node().orElse(""));
    }
  }

  /** A class's zones share one gauge, which is 1 only while each of them answers. */
  private record Series(Meter gauge, Map<Site, Boolean> answers) {}

  BackEndHealth(MeterRegistry registry, EventRecorder events) {
    this.registry = registry;
    this.events = events;
  }

  /** Returns whether a failed question speaks of the back end, and not of the plugin or class. */
  static boolean isOutage(StorageException failure) {
    return switch (failure.kind()) {
      case UNSUPPORTED, INVALID, BUSY -> false;
      default -> true;
    };
  }

  synchronized void report(BackEnd backEnd, Optional<StorageException> failure) {
    Optional<StorageException> outage = failure.filter(BackEndHealth::isOutage);
    boolean cannotTell =
        outage.isEmpty() && failure.filter(error -> error.kind() != ErrorKind.BUSY).isPresent();
    if (closed || cannotTell) {
      forget(backEnd);
      return;
    }
    Map<Site, Boolean> answers = shown.computeIfAbsent(backEnd.tags(), this::show).answers();
    boolean answeredBefore = !Boolean.FALSE.equals(answers.put(backEnd.site(), outage.isEmpty()));
    // A class may have thousands of nodes, and Kubernetes reports those that are down.
    if (answeredBefore != outage.isEmpty() && backEnd.site().node().isEmpty()) {
      announce(backEnd, outage);
    }
  }

  synchronized void forget(BackEnd backEnd) {
    Series series = shown.get(backEnd.tags());
    if (series != null) {
      series.answers().remove(backEnd.site());
      if (series.answers().isEmpty()) {
        shown.remove(backEnd.tags());
        registry.remove(series.gauge());
      }
    }
  }

  private Series show(Tags tags) {
    Map<Site, Boolean> answers = new ConcurrentHashMap<>();
    return new Series(
        Gauge.builder("davit.back.end.up", () -> answers.containsValue(false) ? 0 : 1)
            .tags(tags)
            .register(registry),
        answers);
  }

  private void announce(BackEnd backEnd, Optional<StorageException> outage) {
    Subject subject = Subject.of(ApiResource.CLASS, backEnd.storageClass().json());
    String name = "its back end" + backEnd.site().where();
    outage.ifPresentOrElse(
        error ->
            events.warn(
                subject, "BackEndUnreachable", name + " cannot be used: " + error.getMessage()),
        () -> events.note(subject, "BackEndReachable", name + " answers again"));
  }

  @Override
  public synchronized void close() {
    closed = true;
    shown.values().forEach(series -> registry.remove(series.gauge()));
    shown.clear();
  }
}
