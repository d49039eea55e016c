package io.davit.core.internal.volumes;

import io.davit.api.CapacityReporter;
import io.davit.api.Names;
import io.davit.api.Pool;
import io.davit.api.SecretUse;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Operation;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.CallOptions;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.calls.PromiseTally;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.calls.Subject;
import io.davit.core.internal.loading.LoadedPlugin;
import java.time.Duration;
import java.util.Optional;
import java.util.TreeMap;
import org.slf4j.LoggerFactory;

/**
 * Warns that a thin pool with no {@code overcommit} has promised more than its size. The look is a
 * short call of its own after the work, so that its failure cannot put the work in doubt.
 */
final class PromiseWarning {
  private static final Duration PATIENCE = Duration.ofSeconds(30);

  private final PluginInvoker invoker;
  private final LoadedPlugin plugin;
  private final PromiseTally tally;

  /** Make it before the work, when a plugin that is not there may still fail the call. */
  PromiseWarning(PluginInvoker invoker, String provisioner) {
    this.invoker = invoker;
    plugin = invoker.plugins().get(provisioner);
    tally = invoker.promises(plugin.id());
  }

  PromiseWarning(PluginInvoker invoker, Volume volume) {
    this(invoker, Provisioners.provisionerOf(volume));
  }

  void made(VolumeSpec spec, Volume volume) {
    tally.promised(volume.sizeBytes());
    String parameters = new TreeMap<>(StandardKeys.of(spec.parameters()).others()).toString();
    check(Names.digest(parameters + volume.accessibleFrom(), 32), volume, SecretUse.PROVISION);
  }

  void grew(Volume volume, long sizeBytes) {
    if (sizeBytes > volume.sizeBytes()) {
      tally.promised(sizeBytes - volume.sizeBytes());
      check(volume.handle(), volume.toBuilder().sizeBytes(sizeBytes).build(), SecretUse.EXPAND);
    }
  }

  void deleted(Volume volume) {
    tally.freed(volume.sizeBytes());
  }

  private void check(String key, Volume volume, SecretUse use) {
    if (Pools.hasOvercommit(plugin.info()) && Overcommit.multipleOf(volume).isEmpty()) {
      tally
          .overdrawn(key, () -> look(volume, use))
          .map(PromiseWarning::warning)
          .ifPresent(invoker.options().notices());
    }
  }

  private Optional<Pool> look(Volume volume, SecretUse use) {
    Duration limit = invoker.options().timeoutWithin(PATIENCE);
    CallOptions brief = new CallOptions(limit, invoker.options().secret(), unheard -> {});
    try {
      return invoker
          .with(brief)
          .unheard()
          .call(
              plugin.id(),
              Operation.INSPECT,
              Subject.volume(volume.name()),
              call ->
                  call.plugin()
                      .find(CapacityReporter.class)
                      .flatMap(reporter -> reporter.thinPoolOf(call.request(volume, use))))
          .filter(
              pool ->
                  pool.isThin()
                      && pool.totalBytes().isPresent()
                      && pool.promisedBytes().isPresent())
          .map(pool -> including(volume, pool));
    } catch (StorageException e) {
      LoggerFactory.getLogger(PromiseWarning.class)
          .debug("the pool of volume {} was not seen: {}", volume.name(), e.getMessage());
      return Optional.empty();
    }
  }

  private static Pool including(Volume volume, Pool pool) {
    long others = pool.promisedBytes().orElseThrow();
    return Pool.builder(pool.name())
        .totalBytes(pool.totalBytes().orElseThrow())
        .promisedBytes(others + Math.min(volume.sizeBytes(), Long.MAX_VALUE - others))
        .build();
  }

  private static String warning(Pool pool) {
    return "pool %s has promised more than its size of %s, so it can fill before its volumes do; the class parameter overcommit sets a limit"
        .formatted(pool.name(), RoomOnOffer.format(pool.totalBytes().orElseThrow()));
  }
}
