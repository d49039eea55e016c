package io.davit.core.internal.volumes;

import io.davit.api.ErrorKind;
import io.davit.api.Expansion;
import io.davit.api.Sizes;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import io.davit.core.Operation;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.node.MountOperations;
import java.util.Optional;
import java.util.function.LongFunction;

/** The first step of growth: grows a volume on its back end, and notes its size in the home. */
record BackEndGrowth(PluginInvoker invoker, Volume volume, long sizeBytes) {
  Expansion run() {
    PromiseWarning warning = new PromiseWarning(invoker, volume);
    Expansion grown = invoker.callProvisioner(volume, Operation.EXPAND, this::grow);
    warning.grew(volume, grown.sizeBytes());
    return grown;
  }

  private Expansion grow(PluginCall call) {
    Optional<FileIntent> record = FileIntent.recording(call.host(), call.plugin().id(), volume);
    // Repeating a growth that was rounded up is no attempt to shrink.
    boolean repeated = record.filter(intent -> intent.lastGrowthAskedFor(sizeBytes)).isPresent();
    long wanted = repeated ? Math.max(sizeBytes, volume.sizeBytes()) : sizeBytes;
    LongFunction<Expansion> expand = size -> BackEndOperations.expand(call, volume, size);
    Expansion grown =
        Overcommit.ofVolume(call, volume)
            .map(limit -> limit.grow(volume, wanted, expand))
            .orElseGet(() -> expand.apply(wanted));
    try {
      record.ifPresent(intent -> intent.noteGrowth(sizeBytes, grown.sizeBytes()));
      new MountOperations(invoker).noteSize(volume, grown.sizeBytes());
    } catch (StorageException e) {
      // Its own kind, such as NO_ROOM, would say that the back end had refused.
      throw ErrorKind.UNAVAILABLE
          .error(
              "volume %s has grown to %s, but that is not recorded, so grow it again: %s",
              volume.name(), Sizes.format(grown.sizeBytes()), e.getMessage())
          .withCause(e);
    }
    return grown;
  }
}
