package io.davit.lab.csi;

import com.google.inject.Injector;
import io.davit.api.AccessMode;
import io.davit.api.Attacher;
import io.davit.api.DevicePaths;
import io.davit.api.ErrorKind;
import io.davit.api.Mounter;
import io.davit.api.PathKeeper;
import io.davit.api.PathsRequest;
import io.davit.api.PluginInfo;
import io.davit.api.Provisioner;
import io.davit.api.RestorePathsRequest;
import io.davit.api.StageRequest;
import io.davit.api.Staged;
import io.davit.api.StoragePlugin;
import io.davit.api.UnstageRequest;
import io.davit.api.Volume;
import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import jakarta.inject.Inject;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * The shipped iSCSI plugin, in a copy of whose jar it is packed, with QEMU's initiator in place of
 * open-iscsi. The lab's nodes share a kernel that may have no initiator. Provisioning, attaching
 * and fencing are the shipped code, and the target sees a real login under the node's own name.
 */
public final class UserspaceIscsiPlugin implements StoragePlugin, Mounter, PathKeeper {
  // The nodes share their loop devices, and a search among them would hang on a fenced node's.
  private static final String CONNECT =
      """
      if [ ! -s "$0.device" ]; then
        mkdir -p "${0%/*}"; : >"$0"
        qemu-storage-daemon --daemonize --pidfile "$0.pid" \
          --blockdev "driver=iscsi,node-name=lun,transport=tcp,portal=$1,target=$2,lun=1,initiator-name=$3" \
          --export "type=fuse,id=file,node-name=lun,mountpoint=$0,writable=on"
        losetup --find --show "$0" >"$0.device"
      fi
      cat "$0.device"
      """;

  private static final String DISCONNECT =
      """
      [ ! -s "$0.device" ] || losetup --detach "$(cat "$0.device")"
      rm -f "$0.device"
      umount --lazy --no-canonicalize "$0" || true
      [ ! -e "$0.pid" ] || kill "$(cat "$0.pid")" || true
      rm -f "$0" "$0.pid"
      """;

  private static final String IS_CONNECTED = "! kill -0 \"$(cat \"$0.pid\")\" || echo yes";

  private final StoragePlugin shipped;
  private final Commands commands;
  private final Host host;

  @Inject
  UserspaceIscsiPlugin(Injector injector, Commands commands, Host host)
      throws ClassNotFoundException {
    shipped =
        (StoragePlugin) injector.getInstance(Class.forName("io.davit.plugins.iscsi.IscsiPlugin"));
    this.commands = commands;
    this.host = host;
  }

  @Override
  public PluginInfo info() {
    return PluginInfo.builder("userspace-iscsi")
        .accessModes(AccessMode.READ_WRITE_ONCE)
        .parameters(shipped.info().parameters())
        .build();
  }

  @Override
  public Optional<Provisioner> provisioner() {
    return shipped.provisioner();
  }

  @Override
  public Optional<Attacher> attacher() {
    return shipped.attacher();
  }

  @Override
  public Staged stage(StageRequest request) {
    Volume volume = request.volume();
    String device =
        commands.check(
            "sh",
            "-ec",
            CONNECT,
            file(volume),
            volume.attribute("targetPortal").orElseThrow(),
            volume.attribute("iqn").orElseThrow(),
            attacher().orElseThrow().nodeIdentity());
    return Staged.asDevice(Path.of(device.strip()));
  }

  @Override
  public void unstage(UnstageRequest request) {
    commands.check("sh", "-ec", DISCONNECT, file(request.volume().orElseThrow()));
  }

  /** A volume's one path is the QEMU process that has logged in. */
  @Override
  public Map<Path, DevicePaths> paths(PathsRequest request) {
    Map<Path, DevicePaths> paths = new HashMap<>();
    request.devices().forEach((device, volume) -> paths.put(device, pathOf(volume)));
    return paths;
  }

  private DevicePaths pathOf(Volume volume) {
    List<String> portal = List.of(volume.attribute("targetPortal").orElseThrow());
    return commands.check("sh", "-c", IS_CONNECTED, file(volume)).isBlank()
        ? DevicePaths.of(List.of(), portal)
        : DevicePaths.of(portal, List.of());
  }

  @Override
  public void restorePaths(RestorePathsRequest request) {
    if (!pathOf(request.volume()).lost().isEmpty()) {
      throw ErrorKind.UNAVAILABLE.error("QEMU cannot log in again below a device that is in use");
    }
  }

  private String file(Volume volume) {
    return host.directory().resolve(volume.handle().replace(':', '-')).toString();
  }
}
