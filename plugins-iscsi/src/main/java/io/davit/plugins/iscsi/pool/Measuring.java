package io.davit.plugins.iscsi.pool;

import io.davit.api.CapacityReporter;
import io.davit.api.Pool;
import io.davit.api.PoolRequest;
import io.davit.api.ProvisionRequest;
import io.davit.api.Sizes;
import io.davit.api.UsageReporter;
import io.davit.api.VolumeMode;
import io.davit.api.VolumeRequest;
import io.davit.api.VolumeUsage;
import io.davit.api.host.Host;
import io.davit.plugins.iscsi.pool.Pool.Survey;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Reports a pool's room and a volume's usage, as the target host sees them. */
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
        .map(volume -> usageOf(volume, request.volume().volumeMode()))
        .orElseGet(VolumeUsage::unknown);
  }

  private static VolumeUsage usageOf(PoolVolume volume, VolumeMode mode) {
    Survey survey = volume.get();
    if (mode == VolumeMode.BLOCK) {
      return VolumeUsage.of(survey.allocatedBytes());
    }
    VolumeRecord record = survey.record().orElseThrow();
    // A superblock lags behind a writer, and stays so if that one was cut off.
    if (!Stream.concat(record.attachments().stream(), record.fenced().stream())
        .allMatch(VolumeRecord.Attachment::readOnly)) {
      return VolumeUsage.unknown();
    }
    return survey.allocatedBytes() == 0
        ? VolumeUsage.of(0)
        : VolumeUsage.ofSuperblock(
            volume.pool().firstBytes(volume.id(), VolumeUsage.SUPERBLOCK_BYTES));
  }

  private static Pool.Builder describe(HostSettings settings, Space space, String leftOut) {
    return Pool.builder(settings.poolName())
        .thin(true)
        .totalBytes(space.totalBytes())
        .freeBytes(space.freeBytes())
        .promisedBytes(space.promisedBytesWithout(leftOut));
  }
}
