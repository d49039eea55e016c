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

/** The first step of growth: grows a volume on its back end, and notes its size in the home. */
record BackEndGrowth(PluginInvoker invoker, Volume volume, long sizeBytes) {
  Expansion run() {
    return invoker.callProvisioner(volume, Operation.EXPAND, this::grow);
  }

  private Expansion grow(PluginCall call) {
    Optional<FileIntent> record = FileIntent.recording(call.host(), call.plugin().id(), volume);
    // Repeating a growth that was rounded up is no attempt to shrink.
    boolean repeated = record.filter(intent -> intent.lastGrowthAskedFor(sizeBytes)).isPresent();
    long wanted = repeated ? Math.max(sizeBytes, volume.sizeBytes()) : sizeBytes;
    Expansion grown = BackEndOperations.expand(call, volume, wanted);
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
