package io.davit.csi;

import io.davit.core.DavitBuilder;
import io.davit.core.claims.Claims;
import io.davit.core.internal.catalog.Catalog;
import io.davit.lab.support.CsiClient;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** {@code davit csi} in this process, with a client. */
record Served(Claims claims, CsiServer server, CsiClient client) implements AutoCloseable {
  static Served start(DavitBuilder builder, String plugin, Path socket) {
    return start(builder, plugin, socket, Map.of());
  }

  static Served start(
      DavitBuilder builder, String plugin, Path socket, Map<String, String> segments) {
    Claims claims = Claims.open(builder);
    return new Served(
        claims, CsiServer.start(claims, plugin, socket, segments), new CsiClient(socket));
  }

  static io.grpc.Status.Code code(Runnable call) {
    return CsiClient.statusOf(call).getCode();
  }

  List<?> unfinishedWork() {
    try (Catalog catalog = new Catalog(claims.runtime().home())) {
      return catalog.unfinished();
    }
  }

  @Override
  public void close() {
    client.close();
    server.close();
    claims.close();
  }
}
