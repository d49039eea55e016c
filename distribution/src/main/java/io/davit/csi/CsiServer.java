package io.davit.csi;

import io.davit.api.ErrorKind;
import io.davit.core.Capability;
import io.davit.core.PluginStatus;
import io.davit.core.claims.Claims;
import io.davit.core.claims.UnclaimedVolumes;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** All three CSI services for one plugin, on one socket. */
public final class CsiServer implements AutoCloseable {
  private final Sockets sockets;
  private final Sockets.Listener listener;
  private final PoolWatch pools;
  private final Driver driver;
  private final NodeService node;
  private volatile @Nullable MountWatch mounts;

  private CsiServer(
      Sockets sockets,
      Sockets.Listener listener,
      PoolWatch pools,
      Driver driver,
      NodeService node) {
    this.driver = driver;
    this.node = node;
    this.sockets = sockets;
    this.listener = listener;
    this.pools = pools;
  }

  /** Starts serving. The claims must stay open until this is closed. */
  public static CsiServer start(Claims claims, String plugin, Path socket) {
    return start(claims, plugin, socket, Map.of());
  }

  /** Starts serving on a node that has these segments, beside those that the plugin reports. */
  public static CsiServer start(
      Claims claims, String plugin, Path socket, Map<String, String> segments) {
    PluginStatus status = claims.runtime().plugin(plugin);
    if (!status.capabilities().contains(Capability.MOUNT)) {
      throw ErrorKind.UNSUPPORTED.error(
          "plugin %s mounts nothing itself, so it is no CSI driver; \"davit controller\" can serve it",
          status.id());
    }
    Driver driver = new Driver(claims.runtime(), status, segments);
    if (!segments.isEmpty()) {
      driver.topology().refuseContradiction();
    }
    UnclaimedVolumes volumes = claims.unclaimed();
    PoolWatch pools = new PoolWatch(driver);
    NodeService node = new NodeService(driver, volumes::recordOf, ClientQuirks.NONE);
    Sockets sockets = new Sockets();
    try {
      return new CsiServer(
          sockets,
          sockets.open(
              socket,
              new IdentityService(driver, true),
              new ControllerService(driver, volumes, pools),
              node),
          pools,
          driver,
          node);
    } catch (RuntimeException e) {
      sockets.close();
      throw e;
    }
  }

  /** Asks the back ends for their pools at this interval, and shows them as metrics. */
  public void publishPools(MeterRegistry registry, Duration interval) {
    pools.start(registry, interval);
  }

  /** Starts to check and repair the mounts that clients have asked for. */
  public void watchMounts(MeterRegistry registry, Duration interval) {
    mounts =
        new MountWatch(
                driver.runtime(),
                plugin -> Optional.of(node.volumes()).filter(unused -> plugin.equals(driver.id())),
                MountOwners.NONE,
                registry,
                interval)
            .start();
  }

  /** Returns false once its socket has been removed, when no client can reach it any more. */
  public boolean isReachable() {
    return listener.file().isInPlace();
  }

  /** Removes the socket, and waits a while for calls under way. Mounts stay up. */
  @Override
  public void close() {
    Optional.ofNullable(mounts).ifPresent(MountWatch::close);
    pools.close();
    listener.close();
    sockets.close();
  }
}
