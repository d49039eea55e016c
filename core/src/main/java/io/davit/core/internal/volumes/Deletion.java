package io.davit.core.internal.volumes;

import io.davit.api.Volume;
import io.davit.core.Operation;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.lifecycle.DeleteGuard;
import io.davit.core.internal.node.MountOperations;

/** Deletes a volume that nothing in this home uses. */
record Deletion(PluginInvoker invoker, Volume volume) {
  void run() {
    MountOperations mounts = new MountOperations(invoker);
    mounts.releaseLeftovers(volume);
    PromiseWarning warning = new PromiseWarning(invoker, volume);
    invoker.callProvisioner(
        volume,
        Operation.DELETE,
        PluginInvoker.done(
            call ->
                // Under the name's lock too, or a provision could return the volume that is going.
                call.host()
                    .locks()
                    .run(
                        PluginCall.nameLock(call.plugin().id(), volume.name()),
                        () -> mounts.whileUnused(volume, () -> guarded(call)))));
    warning.deleted(volume);
  }

  private void guarded(PluginCall call) {
    DeleteGuard.delete(
        new HomeVolumeRecord(call, volume, RoutedVolumes.attachments(invoker, volume)),
        () -> BackEndOperations.delete(call, volume));
  }
}
