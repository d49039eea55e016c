package io.davit.csi;

import io.davit.core.DavitBuilder;
import io.davit.core.internal.catalog.CatalogVolumes;
import io.davit.lab.support.CsiClient;
import java.nio.file.Path;

/** {@code davit csi} in this process, with a client. */
record Served(CatalogVolumes volumes, CsiServer server, CsiClient client) implements AutoCloseable {
  static Served start(DavitBuilder builder, String plugin, Path socket) {
    CatalogVolumes volumes = CatalogVolumes.open(builder);
    return new Served(volumes, CsiServer.start(volumes, plugin, socket), new CsiClient(socket));
  }

  static io.grpc.Status.Code code(Runnable call) {
    return CsiClient.statusOf(call).getCode();
  }

  @Override
  public void close() {
    client.close();
    server.close();
    volumes.close();
  }
}
