package io.davit.csi;

import io.davit.core.DavitBuilder;
import io.davit.core.internal.catalog.Ledger;
import io.davit.lab.support.CsiClient;
import java.nio.file.Path;

/** {@code davit csi} in this process, with a client. */
record Served(Ledger ledger, CsiServer server, CsiClient client) implements AutoCloseable {
  static Served start(DavitBuilder builder, String plugin, Path socket) {
    Ledger ledger = Ledger.open(builder);
    return new Served(ledger, CsiServer.start(ledger, plugin, socket), new CsiClient(socket));
  }

  static io.grpc.Status.Code code(Runnable call) {
    return CsiClient.statusOf(call).getCode();
  }

  @Override
  public void close() {
    client.close();
    server.close();
    ledger.close();
  }
}
