package io.davit.core.internal.volumes;

import io.davit.api.SecretUse;
import io.davit.api.UsageReporter;
import io.davit.api.Volume;
import io.davit.api.VolumeUsage;
import io.davit.api.host.MountEntry;
import io.davit.core.Operation;
import io.davit.core.internal.calls.PluginCall;
import io.davit.core.internal.calls.PluginInvoker;
import io.davit.core.internal.calls.Provisioners;
import io.davit.core.internal.calls.Subject;
import io.davit.core.internal.node.MountedUsage;
import io.davit.core.internal.usage.DirectorySizes;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** Finds what a volume holds: through its mount if it has one here, or else from its plugin. */
record UsedSpace(PluginInvoker invoker, Volume volume) {
  OptionalLong bytes() {
    return invoker.call(
        Provisioners.provisionerOf(volume),
        Operation.INSPECT,
        Subject.volume(volume.name()),
        this::find);
  }

  private OptionalLong find(PluginCall call) {
    Path home = call.host().home();
    List<MountEntry> table = call.host().mounts().table();
    String mounter = invoker.plugins().get(volume.driver()).id();
    Optional<Path> root = MountedUsage.rootOf(home, mounter, volume.handle(), table);
    if (root.isEmpty()) {
      VolumeUsage reported =
          call.plugin()
              .find(UsageReporter.class)
              .map(reporter -> reporter.usage(call.request(volume, SecretUse.PROVISION)))
              .orElse(VolumeUsage.unknown());
      root = reported.path().flatMap(DirectorySizes::real);
      if (root.isEmpty()) {
        return reported.usedBytes();
      }
    }
    return new DirectorySizes(home, table)
        .of(root.get(), DirectorySizes.PATIENCE)
        .map(size -> OptionalLong.of(size.bytes()))
        .orElse(OptionalLong.empty());
  }
}
