package io.davit.core.internal.calls;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.PluginInfo;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.api.host.MountCall;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The refusals that are the same for every plugin. */
public final class Checks {
  private Checks() {}

  public static void volume(PluginCall call, Volume volume) {
    modes(call.plugin().info(), volume.accessModes(), volume.volumeMode());
    mountSettings(volume.mountOptions(), volume.fsType());
    Overrides.strays(call.plugin().info(), volume).forEach(call.scope()::notice);
    call.plugin().find(Mounter.class).ifPresent(mounter -> mounter.validate(volume));
  }

  public static void modes(PluginInfo plugin, Set<AccessMode> accessModes, VolumeMode volumeMode) {
    for (AccessMode mode : accessModes) {
      if (!plugin.accessModes().contains(mode)) {
        throw ErrorKind.UNSUPPORTED.error(
            "plugin %s does not support the access mode %s, only %s",
            plugin.id(), mode, plugin.accessModes());
      }
    }
    if (!plugin.volumeModes().contains(volumeMode)) {
      throw ErrorKind.UNSUPPORTED.error(
          "plugin %s does not support volumeMode %s", plugin.id(), volumeMode);
    }
  }

  public static void mountSettings(List<String> options, Optional<String> fsType) {
    // Building a call applies the rules for types and options.
    MountCall.of(fsType.orElse("none"), "none", Path.of("/"))
        .withOptions(UserMountOptions.split(options));
  }
}
