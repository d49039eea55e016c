package io.davit.plugins.glusterfs;

import io.davit.api.CapacityReporter;
import io.davit.api.Pool;
import io.davit.api.PoolRequest;
import io.davit.api.ProvisionRequest;
import io.davit.api.UsageReporter;
import io.davit.api.VolumeRequest;
import io.davit.api.VolumeUsage;
import jakarta.inject.Inject;
import java.util.List;
import java.util.Optional;

/** Reports room and usage. Heketi's pools are not thin, and it knows nothing of usage. */
record Reports(HeketiClients clients, Pools connections, DirectoryBackend directories)
    implements CapacityReporter, UsageReporter {
  @Inject
  Reports {}

  @Override
  public List<Pool> pools(PoolRequest request) {
    if (ClassParameters.usesHeketi(request.parameters())) {
      HeketiClient heketi = clients.open(HeketiAccess.of(request.parameters()), request);
      return new HeketiSpace(heketi, request.parameters()).pools();
    }
    return List.of(
        connections.connect(PoolAccess.of(request.parameters()), request).space().without(""));
  }

  @Override
  public Optional<Pool> thinPoolFor(ProvisionRequest request) {
    if (ClassParameters.usesHeketi(request.parameters())) {
      return Optional.empty();
    }
    DirectorySpace space =
        connections.connect(PoolAccess.of(request.parameters()), request).space();
    return Optional.of(space.without(directories.nameOf(request)));
  }

  @Override
  public Optional<Pool> thinPoolOf(VolumeRequest request) {
    return directoryOf(request).map(name -> connections.connect(request).space().without(name));
  }

  @Override
  public VolumeUsage usage(VolumeRequest request) {
    return directoryOf(request)
        .map(name -> connections.connect(request).space().usage(name))
        .orElseGet(VolumeUsage::unknown);
  }

  private static Optional<String> directoryOf(VolumeRequest request) {
    return Optional.of(request.volume())
        .filter(DirectoryBackend::owns)
        .map(DirectoryBackend::directoryOf);
  }
}
