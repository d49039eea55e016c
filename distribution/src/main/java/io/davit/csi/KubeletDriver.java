package io.davit.csi;

import io.davit.api.Names;
import io.davit.csi.wire.InfoRequest;
import io.davit.csi.wire.RegistrationGrpc;
import io.davit.csi.wire.RegistrationInfo;
import io.davit.csi.wire.RegistrationStatus;
import io.davit.csi.wire.RegistrationStatusResponse;
import io.grpc.stub.StreamObserver;
import java.nio.file.Path;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One driver's two sockets: the CSI one, and the one by which kubelet finds it. */
final class KubeletDriver extends RegistrationGrpc.RegistrationImplBase implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(KubeletDriver.class);

  private final Driver driver;
  private final NodeService node;
  private final Sockets sockets;
  private final Path endpoint;
  private final Path announcement;
  private Sockets.@Nullable Listener serving;
  private Sockets.@Nullable Listener announcing;
  private volatile boolean registered;

  KubeletDriver(Driver driver, NodeService node, Sockets sockets, Path kubeletDirectory) {
    this.driver = driver;
    this.node = node;
    this.sockets = sockets;
    endpoint =
        fitting(name -> kubeletDirectory.resolve("plugins/" + name + "/csi.sock"), driver.name());
    announcement =
        fitting(
            name -> kubeletDirectory.resolve("plugins_registry/" + name + "-reg.sock"),
            driver.name());
  }

  /** Opens whichever socket is missing, and has kubelet ask again if the node's id has changed. */
  void keepServing() {
    if (serving == null || !serving.file().isInPlace()) {
      close();
      // First, because kubelet calls it as part of the registration.
      serving = sockets.open(endpoint, new IdentityService(driver, false), node);
    }
    if (announcing == null || !announcing.file().isInPlace() || node.identity().wasGained()) {
      withdraw();
      announcing = sockets.open(announcement, this);
    }
  }

  boolean isRegistered() {
    return registered;
  }

  @Override
  public void getInfo(InfoRequest request, StreamObserver<RegistrationInfo> caller) {
    Calls.reply(
        caller,
        RegistrationInfo.newBuilder()
            .setType("CSIPlugin")
            .setName(driver.name())
            .setEndpoint(endpoint.toString())
            .addSupportedVersions("1.0.0")
            .build());
  }

  /** After a refusal kubelet tries again by itself, so the other drivers need not be restarted. */
  @Override
  public void notifyRegistrationStatus(
      RegistrationStatus status, StreamObserver<RegistrationStatusResponse> caller) {
    registered = status.getPluginRegistered();
    if (status.getPluginRegistered()) {
      LOG.info("{}: registered with kubelet", driver.name());
    } else {
      LOG.error("{}: kubelet refused the registration: {}", driver.name(), status.getError());
    }
    Calls.reply(caller, RegistrationStatusResponse.getDefaultInstance());
  }

  @Override
  public void close() {
    withdraw();
    if (serving != null) {
      serving.close();
      serving = null;
    }
  }

  private void withdraw() {
    registered = false;
    if (announcing != null) {
      announcing.close();
      announcing = null;
    }
  }

  /** The names are only a convention, so a digest can stand in where the path would be too long. */
  private static Path fitting(Function<String, Path> pathOf, String name) {
    return SocketFile.fits(pathOf.apply(name))
        ? pathOf.apply(name)
        : pathOf.apply(Names.digest(name, 10));
  }
}
