package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.api.Request;
import io.davit.api.SnapshotRequest;
import io.davit.api.Volume;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Commands;
import io.davit.api.host.Secrets;
import io.davit.plugins.iscsi.lun.Lun;
import jakarta.inject.Inject;
import java.util.Optional;

/** Opens the pools that classes and volumes name. */
final class TargetHosts {
  private final Commands commands;
  private final Secrets secrets;

  @Inject
  TargetHosts(Commands commands, Secrets secrets) {
    this.commands = commands;
    this.secrets = secrets;
  }

  Pool pool(HostSettings settings, Request request) {
    return new Pool(settings.ssh(request, secrets).map(commands::over).orElse(commands), settings);
  }

  /** Returns nothing for a LUN on someone else's target. */
  Optional<PoolVolume> find(VolumeRequest request) {
    Volume volume = request.volume();
    return HostSettings.of(volume)
        .map(
            settings ->
                new PoolVolume(
                    pool(settings, request),
                    PoolVolume.idOf(volume.handle()),
                    volume.requiredAttribute(HostSettings.POOL_ID),
                    Lun.of(volume).wwid().orElse("")));
  }

  /** A volume whose handle or target was edited must not reach either volume's disk. */
  PoolVolume getExactly(VolumeRequest request, String action) {
    PoolVolume volume = get(request, action);
    String target = Lun.of(request.volume()).target();
    if (!target.endsWith(":" + volume.id())) {
      throw ErrorKind.INVALID.error(
          "volume %s cannot be %s: its handle is %s, but its iqn is another volume's, %s",
          request.volume().name(), action, request.volume().handle(), target);
    }
    return volume;
  }

  PoolSnapshot get(SnapshotRequest request) {
    String id = PoolSnapshot.idOf(request.snapshot().handle());
    Volume source = request.snapshot().source();
    HostSettings settings =
        HostSettings.of(source)
            .orElseThrow(
                () ->
                    ErrorKind.INVALID.error(
                        "snapshot %s does not say which pool it is in", request.snapshot().name()));
    return new PoolSnapshot(
        pool(settings, request), id, source.requiredAttribute(HostSettings.POOL_ID));
  }

  PoolVolume get(VolumeRequest request, String action) {
    return find(request)
        .orElseThrow(
            () ->
                ErrorKind.UNSUPPORTED.error(
                    "%s is an existing LUN on a target that Davit does not manage, so it cannot be %s from here",
                    request.volume().name(), action));
  }
}
