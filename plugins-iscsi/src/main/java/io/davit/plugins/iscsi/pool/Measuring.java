package io.davit.plugins.iscsi.pool;

import io.davit.api.CapacityReporter;
import io.davit.api.Pool;
import io.davit.api.PoolRequest;
import io.davit.api.ProvisionRequest;
import io.davit.api.Sizes;
import io.davit.api.UsageReporter;
import io.davit.api.VolumeRequest;
import io.davit.api.VolumeUsage;
import io.davit.api.host.Host;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;

/** Reports a pool's room and a volume's usage, each from one script on the target host. */
public final class Measuring implements CapacityReporter, UsageReporter {
  private final Host host;
  private final TargetHosts hosts;

  @Inject
  Measuring(Host host, TargetHosts hosts) {
    this.host = host;
    this.hosts = hosts;
  }

  @Override
  public List<Pool> pools(PoolRequest request) {
    HostSettings settings = ClassSettings.of(request.parameters()).host();
    Space space = hosts.pool(settings, request).space();
    long aboveReserve = Math.max(0, space.freeBytes() - settings.reserveBytes());
    return List.of(
        describe(settings, space, "")
            .largestVolumeBytes(aboveReserve / Sizes.MIB * Sizes.MIB)
            .build());
  }

  @Override
  public Optional<Pool> thinPoolFor(ProvisionRequest request) {
    HostSettings settings = ClassSettings.of(request.parameters()).host();
    String id = PoolVolume.idFor(host.installationId(), request.name());
    return Optional.of(describe(settings, hosts.pool(settings, request).space(), id).build());
  }

  @Override
  public Optional<Pool> thinPoolOf(VolumeRequest request) {
    return hosts
        .find(request)
        .map(
            volume -> {
              Space space = volume.pool().space();
              volume.pool().requireSame(space.poolId(), volume.poolId());
              return describe(volume.pool().settings(), space, volume.id()).build();
            });
  }

  @Override
  public VolumeUsage usage(VolumeRequest request) {
    return hosts
        .find(request)
        .map(volume -> VolumeUsage.of(volume.get().allocatedBytes()))
        .orElseGet(VolumeUsage::unknown);
  }

  private static Pool.Builder describe(HostSettings settings, Space space, String leftOut) {
    return Pool.builder(settings.poolName())
        .thin(true)
        .totalBytes(space.totalBytes())
        .freeBytes(space.freeBytes())
        .promisedBytes(space.promisedBytesWithout(leftOut));
  }
}
