package io.davit.csi;

import io.davit.api.AccessMode;
import io.davit.api.ErrorKind;
import io.davit.api.PluginInfo;
import io.davit.api.Volume;
import io.davit.api.VolumeMode;
import io.davit.csi.wire.VolumeCapability;
import java.util.List;
import java.util.OptionalInt;

/** One CSI volume capability, in Davit's terms. */
record Access(
    AccessMode accessMode,
    VolumeMode volumeMode,
    boolean readOnly,
    String fsType,
    List<String> mountOptions,
    String mountGroup) {

  /** Reads a capability; one that is absent or incomplete is invalid. */
  static Access of(VolumeCapability capability) {
    if (!capability.hasBlock() && !capability.hasMount()) {
      throw ErrorKind.INVALID.error("volume_capability is missing, or has neither block nor mount");
    }
    VolumeCapability.Mode mode = capability.getAccessMode().getMode();
    AccessMode accessMode =
        switch (mode) {
          case SINGLE_NODE_WRITER, SINGLE_NODE_MULTI_WRITER, SINGLE_NODE_READER_ONLY ->
              AccessMode.READ_WRITE_ONCE;
          case SINGLE_NODE_SINGLE_WRITER -> AccessMode.READ_WRITE_ONCE_POD;
          case MULTI_NODE_READER_ONLY -> AccessMode.READ_ONLY_MANY;
          case MULTI_NODE_SINGLE_WRITER, MULTI_NODE_MULTI_WRITER -> AccessMode.READ_WRITE_MANY;
          case UNKNOWN, UNRECOGNIZED ->
              throw ErrorKind.INVALID.error("volume_capability.access_mode is missing or unknown");
        };
    VolumeCapability.MountVolume mount = capability.getMount();
    return new Access(
        accessMode,
        capability.hasBlock() ? VolumeMode.BLOCK : VolumeMode.FILESYSTEM,
        mode == VolumeCapability.Mode.SINGLE_NODE_READER_ONLY
            || mode == VolumeCapability.Mode.MULTI_NODE_READER_ONLY,
        mount.getFsType(),
        List.copyOf(mount.getMountFlagsList()),
        mount.getVolumeMountGroup());
  }

  static List<Access> allOf(List<VolumeCapability> capabilities) {
    if (capabilities.isEmpty()) {
      throw ErrorKind.INVALID.error("volume_capabilities is missing");
    }
    return capabilities.stream().map(Access::of).toList();
  }

  /** Fails as unsupported if the plugin cannot offer this. */
  Access checkedFor(PluginInfo plugin) {
    if (!plugin.accessModes().contains(accessMode)) {
      throw ErrorKind.UNSUPPORTED.error(
          "%s does not offer %s, only %s", plugin.driverName(), accessMode, plugin.accessModes());
    }
    if (!plugin.volumeModes().contains(volumeMode)) {
      throw ErrorKind.UNSUPPORTED.error(
          "%s does not offer %s volumes", plugin.driverName(), volumeMode);
    }
    return this;
  }

  /** Fails as unsupported if the volume was made for another use. */
  Access checkedFor(Volume volume) {
    if (volume.volumeMode() != volumeMode) {
      throw ErrorKind.UNSUPPORTED.error(
          "volume %s is a %s volume, not a %s one",
          volume.handle(), volume.volumeMode(), volumeMode);
    }
    if (!fsType.isEmpty() && !fsType.equals(volume.fsType().orElse(fsType))) {
      throw ErrorKind.UNSUPPORTED.error(
          "volume %s is for %s, not %s", volume.handle(), volume.fsType().orElseThrow(), fsType);
    }
    return this;
  }

  boolean spansNodes() {
    return accessMode == AccessMode.READ_ONLY_MANY || accessMode == AccessMode.READ_WRITE_MANY;
  }

  OptionalInt group() {
    if (mountGroup.isEmpty()) {
      return OptionalInt.empty();
    }
    if (!mountGroup.matches("\\d{1,10}") || Long.parseLong(mountGroup) > Integer.MAX_VALUE) {
      throw ErrorKind.INVALID.error(
          "volume_mount_group \"%s\" is not a numeric group id", mountGroup);
    }
    return OptionalInt.of(Integer.parseInt(mountGroup));
  }
}
