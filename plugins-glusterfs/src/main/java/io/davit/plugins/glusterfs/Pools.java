package io.davit.plugins.glusterfs;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.Request;
import io.davit.api.VolumeRequest;
import io.davit.api.host.Caches;
import io.davit.api.host.Commands;
import io.davit.api.host.Locks;
import io.davit.api.host.Secrets;
import jakarta.inject.Inject;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/** Connects to the existing Gluster volumes that hold claims' directories. */
@Singleton
final class Pools {
  /** One Gluster volume, for the length of one call. */
  record Pool(VolumeRoot root, Quotas quotas) {
    ServerCopy copyInto(String name) {
      return new ServerCopy(quotas.server(), root, quotas.access().volume(), name);
    }

    DirectorySpace space() {
      return new DirectorySpace(quotas.server(), root, quotas);
    }
  }

  private final Commands commands;
  private final Secrets secrets;
  private final Locks locks;
  private final Cache<String, AtomicLong> peerChecks;

  @Inject
  Pools(Commands commands, Secrets secrets, Locks locks, Caches caches) {
    this.commands = commands;
    this.secrets = secrets;
    this.locks = locks;
    peerChecks = caches.create(Duration.ofHours(1), 100);
  }

  Pool connect(VolumeRequest request) {
    return connect(PoolAccess.of(ClassParameters.recorded(request.volume())), request);
  }

  Pool connect(PoolAccess access, Request request) {
    GlusterServer server = GlusterServer.first(access, commands, secrets, request);
    AtomicLong checks = peerChecks.get(access.lockKey("quota"), key -> new AtomicLong());
    return new Pool(
        new VolumeRoot(server, access, locks, request),
        new Quotas(server, access, locks, checks, request));
  }
}
