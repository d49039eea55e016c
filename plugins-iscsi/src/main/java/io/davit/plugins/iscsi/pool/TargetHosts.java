package io.davit.plugins.iscsi.pool;

import io.davit.api.ErrorKind;
import io.davit.api.Request;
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

  PoolVolume get(VolumeRequest request, String action) {
    return find(request)
        .orElseThrow(
            () ->
                ErrorKind.UNSUPPORTED.error(
                    "%s is an existing LUN on a target that Davit does not manage, so it cannot be %s from here",
                    request.volume().name(), action));
  }
}
