package io.davit.csi;

import io.davit.api.AccessMode;
import io.davit.api.PluginInfo;
import io.davit.api.Volume;
import io.davit.api.host.Mounts;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What kubelet needs of a driver beyond the specification. */
record KubeletQuirks(Mounts mounts) implements ClientQuirks {
  private static final Logger LOG = LoggerFactory.getLogger(KubeletQuirks.class);
  private static final Pattern POD_TARGET =
      Pattern.compile("(.*/pods/([^/]+)/volumes)/kubernetes\\.io~csi/([^/]+)/mount");

  private static final Pattern DEVICE_COPY =
      Pattern.compile("(.*/kubernetes\\.io/csi/volumeDevices)/([^/]+)/dev/([^/]+)");

  private static final Pattern DEVICE_TARGET =
      Pattern.compile(".*/kubernetes\\.io/csi/volumeDevices/publish/([^/]+)/([^/]+)");

  /** The UID of the pod that a target is for, and the name of its PersistentVolume. */
  record Use(String pod, String volume, boolean isRaw) {}

  static Optional<Use> useOf(Path target) {
    Matcher files = POD_TARGET.matcher(target.toString());
    if (files.matches()) {
      return Optional.of(new Use(files.group(2), files.group(3), false));
    }
    Matcher raw = DEVICE_TARGET.matcher(target.toString());
    return raw.matches()
        ? Optional.of(new Use(raw.group(2), raw.group(1), true))
        : Optional.empty();
  }

  /**
   * For a raw device, kubelet asks about its own bind mount. This maps it to the publish target.
   */
  @Override
  public Path published(Path asked) {
    Matcher parts = DEVICE_COPY.matcher(asked.toString());
    return parts.matches()
        ? Path.of(parts.group(1), "publish", parts.group(2), parts.group(3))
        : asked;
  }

  /** kubelet sends the first of a volume's modes, whatever the pod wants. */
  @Override
  public boolean mayMeanWriting(Volume volume, Access access) {
    return access.accessMode() == AccessMode.READ_ONLY_MANY && volume.accessModes().size() > 1;
  }

  /**
   * Removes the mount that kubelet's own driver made for the pod before the volume was migrated.
   * After a restart kubelet forgets that mount, and could then never clean up the pod.
   */
  @Override
  public void afterUnpublish(Path target, PluginInfo plugin) {
    Matcher parts = POD_TARGET.matcher(target.toString());
    if (!parts.matches()) {
      return;
    }
    for (String alias : plugin.aliases()) {
      Path folder = Path.of(parts.group(1), alias.replace('/', '~'));
      if (alias.startsWith("kubernetes.io/") && Files.isDirectory(folder)) {
        remove(folder, parts.group(3));
      }
    }
  }

  private void remove(Path folder, String volume) {
    try {
      Path leftover = folder.toRealPath().resolve(volume);
      mounts.unmount(leftover);
      // This fails on a folder that is not empty, so no data can go.
      Files.deleteIfExists(leftover);
    } catch (IOException e) {
      LOG.warn("cannot remove {}", folder.resolve(volume), e);
    }
  }
}
