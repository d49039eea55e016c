package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Topology;
import io.davit.core.DavitBuilder;
import io.davit.core.claims.Claims;
import io.davit.core.micrometer.DavitMetrics;
import io.davit.csi.CsiServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(name = "csi", description = "Serve one plugin to any CSI client.")
final class CsiCommand implements Callable<Integer> {
  @ParentCommand private DavitCommand davit;
  @Mixin private ServiceOptions service;
  @Mixin private HostOptions host;
  @Mixin private MountCheckOptions checks;

  @Option(
      names = "--plugin",
      paramLabel = "ID",
      required = true,
      description = "The plugin, by id or driver name.")
  private String plugin = "";

  @Option(
      names = "--endpoint",
      paramLabel = "unix://PATH",
      required = true,
      description = "The socket to listen on.")
  private String endpoint = "";

  @Option(
      names = "--topology",
      paramLabel = "KEY=VALUE",
      description = "A segment of this node's place, such as its zone. Can be repeated.")
  private List<String> topology = new ArrayList<>();

  private volatile boolean ready;

  @Override
  public Integer call() throws InterruptedException {
    davit.logAsServer();
    Path socket = DavitCommand.checked(this::socket);
    Map<String, String> segments = DavitCommand.checked(this::segments);
    DavitBuilder builder = DavitCommand.checked(() -> host.applyTo(davit.builder()));
    builder.listener(new DavitMetrics(service.registry()));
    try (ServiceOptions.Endpoints unused = service.start(() -> true, () -> ready);
        Claims claims = Claims.open(builder);
        CsiServer server =
            DavitCommand.checked(() -> CsiServer.start(claims, plugin, socket, segments))) {
      if (service.isServed()) {
        server.publishPools(service.registry(), Duration.ofMinutes(1));
      }
      checks.interval().ifPresent(pause -> server.watchMounts(service.registry(), pause));
      ready = true;
      Serving.untilSignal(
          () -> {
            server.close();
            claims.close();
          },
          server::isReachable);
    }
    throw ErrorKind.FAILED.error("the socket %s has been removed", socket);
  }

  /** Takes the forms that CSI clients use: {@code unix:///a}, {@code unix:/a} and {@code /a}. */
  private Path socket() {
    String path = endpoint.replaceFirst("^unix:(//)?", "");
    if (path.endsWith("/")
        || !(path.startsWith("/") || (endpoint.startsWith("unix:") && !path.isEmpty()))) {
      throw ErrorKind.INVALID.error(
          "--endpoint: \"%s\" is not a Unix socket such as unix:///run/davit/csi.sock", endpoint);
    }
    return Path.of(path).toAbsolutePath().normalize();
  }

  private Map<String, String> segments() {
    Map<String, String> segments = new HashMap<>();
    for (String given : topology) {
      String[] parts = given.split("=", 2);
      if (parts.length < 2 || parts[1].isEmpty()) {
        throw ErrorKind.INVALID.error("--topology: \"%s\" is not KEY=VALUE", given);
      }
      if (segments.put(parts[0], parts[1]) != null) {
        throw ErrorKind.INVALID.error("--topology: a node has only one value for %s", parts[0]);
      }
    }
    try {
      return segments.isEmpty() ? segments : Topology.of(segments).segments();
    } catch (StorageException e) {
      throw e.in("--topology");
    }
  }
}
