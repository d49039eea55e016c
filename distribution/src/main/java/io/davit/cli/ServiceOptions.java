package io.davit.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import io.davit.api.ErrorKind;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import io.micrometer.core.instrument.util.NamedThreadFactory;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The health, readiness and metrics endpoints of a command that keeps running. */
public final class ServiceOptions {
  private static final Pattern ADDRESS = Pattern.compile("(.*):(\\d{1,5})");

  private final CompositeMeterRegistry registry = new CompositeMeterRegistry();

  @Option(
      names = "--http",
      paramLabel = "[ADDRESS]:PORT",
      description = "Serve /healthz, /readyz and /metrics there; default: off.")
  private @Nullable String http;

  /** The running endpoints. */
  public interface Endpoints extends AutoCloseable {
    @Override
    void close();
  }

  /** Returns where metrics go. They are dropped until {@link #start} serves them. */
  public MeterRegistry registry() {
    return registry;
  }

  boolean isServed() {
    return http != null;
  }

  /** Starts to listen, if {@code --http} was given. */
  public Endpoints start(BooleanSupplier healthy, BooleanSupplier ready) {
    return startWithReasons(healthy, failures(ready));
  }

  /**
   * Like {@link #start}, but {@code /readyz} answers with the reasons, a line each, while there are
   * any.
   */
  Endpoints startWithReasons(BooleanSupplier healthy, Supplier<List<String>> whyNotReady) {
    String given = http;
    if (given == null) {
      return () -> {};
    }
    HttpServer server = listen(DavitCommand.checked(() -> address(given)));
    PrometheusMeterRegistry prometheus = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    registry.add(prometheus);
    new JvmMemoryMetrics().bindTo(prometheus);
    server.createContext("/healthz", probe(failures(healthy)));
    server.createContext("/readyz", probe(whyNotReady));
    server.createContext("/metrics", exchange -> answer(exchange, 200, prometheus.scrape()));
    // With a fixed number of threads, a few idle connections would fail the probes.
    ExecutorService threads = Executors.newCachedThreadPool(new NamedThreadFactory("davit-http"));
    server.setExecutor(threads);
    server.start();
    return () -> {
      server.stop(0);
      threads.shutdownNow();
      prometheus.close();
    };
  }

  private static InetSocketAddress address(String text) {
    Matcher parts = ADDRESS.matcher(text);
    if (!parts.matches() || Integer.parseInt(parts.group(2)) > 65535) {
      throw ErrorKind.INVALID.error(
          "--http: \"%s\" is not an address such as :8080 or 127.0.0.1:8080", text);
    }
    int port = Integer.parseInt(parts.group(2));
    return parts.group(1).isEmpty()
        ? new InetSocketAddress(port)
        : new InetSocketAddress(parts.group(1), port);
  }

  private HttpServer listen(InetSocketAddress address) {
    try {
      return HttpServer.create(address, 0);
    } catch (IOException e) {
      throw ErrorKind.FAILED.error("--http: cannot listen on %s: %s", http, e.getMessage());
    }
  }

  private static Supplier<List<String>> failures(BooleanSupplier check) {
    return () -> check.getAsBoolean() ? List.of() : List.of("not ok");
  }

  private static HttpHandler probe(Supplier<List<String>> failures) {
    return exchange -> {
      List<String> lines = failures.get();
      boolean passes = lines.isEmpty();
      answer(exchange, passes ? 200 : 503, (passes ? "ok" : String.join("\n", lines)) + "\n");
    };
  }

  private static void answer(HttpExchange exchange, int status, String text) throws IOException {
    try (exchange) {
      byte[] body = text.getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
      boolean head = exchange.getRequestMethod().equals("HEAD");
      exchange.sendResponseHeaders(status, head ? -1 : body.length);
      if (!head) {
        exchange.getResponseBody().write(body);
      }
    }
  }
}
