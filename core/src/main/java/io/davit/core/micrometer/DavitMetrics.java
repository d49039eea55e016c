package io.davit.core.micrometer;

import io.davit.api.CopyInProgressException;
import io.davit.api.StorageException;
import io.davit.core.DavitListener;
import io.davit.core.OperationEvent;
import io.davit.core.PluginStatus;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.util.Locale;

/**
 * Times operations as {@code davit.operations}, tagged with {@code plugin}, {@code operation} and
 * {@code outcome}, and counts plugin changes as {@code davit.plugin.changes}.
 */
public final class DavitMetrics implements DavitListener {
  private final MeterRegistry registry;

  public DavitMetrics(MeterRegistry registry) {
    this.registry = registry;
  }

  @Override
  public void operationEnded(OperationEvent event) {
    Timer.builder("davit.operations")
        .description("Calls to plugins")
        .tag("plugin", event.pluginId())
        .tag("operation", event.operation().toString())
        .tag("outcome", event.error().map(DavitMetrics::outcome).orElse("ok"))
        .register(registry)
        .record(event.duration());
  }

  @Override
  public void pluginChanged(PluginStatus plugin) {
    registry
        .counter("davit.plugin.changes", "plugin", plugin.id(), "state", lowerCase(plugin.state()))
        .increment();
  }

  private static String outcome(StorageException error) {
    return error instanceof CopyInProgressException ? "copying" : lowerCase(error.kind());
  }

  private static String lowerCase(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }
}
