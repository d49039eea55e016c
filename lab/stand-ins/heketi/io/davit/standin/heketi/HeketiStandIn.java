package io.davit.standin.heketi;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;

/**
 * A strict stand-in for Heketi's REST server.
 *
 * <pre>{@code
 * try (HeketiStandIn heketi = HeketiStandIn.builder().realGluster().start()) {
 *   // resturl: heketi.url(), restuser: admin, key: HeketiStandIn.KEY
 * }
 * }</pre>
 */
public final class HeketiStandIn implements AutoCloseable {
  /** The key of {@code admin}, unless another is set. */
  public static final String KEY = "canary-heketi-key";

  /** The key of {@code user}. */
  public static final String USER_KEY = "heketi-user-key";

  static {
    // Headers and body are separate writes, which Nagle's algorithm would hold up for 40 ms.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpServer server;
  private final Version version;
  private final Database database;
  private final Jobs jobs;
  private final Routes routes;
  private final List<Fault> faults = new CopyOnWriteArrayList<>();
  private final List<Exchange> log = Collections.synchronizedList(new ArrayList<>());
  private volatile String adminKey;
  private volatile boolean maintenance;

  private HeketiStandIn(Builder settings) throws IOException {
    adminKey = settings.key;
    version = settings.version;
    database = new Database(settings.clusters, settings.volumesPerCluster, version);
    jobs = new Jobs(database, threads, settings.jobDuration, version);
    routes = new Routes(database, jobs, settings.backend, version);
    if (settings.tls == null) {
      server = HttpServer.create(settings.address, 512);
    } else {
      HttpsServer secure = HttpsServer.create(settings.address, 512);
      secure.setHttpsConfigurator(new HttpsConfigurator(settings.tls));
      server = secure;
    }
    server.setExecutor(threads);
    server.createContext("/", this::handle);
    server.start();
  }

  public static Builder builder() {
    return new Builder();
  }

  /** Returns the value for a class's {@code resturl}. */
  public String url() {
    InetSocketAddress address = server.getAddress();
    String scheme = server instanceof HttpsServer ? "https" : "http";
    return scheme + "://" + address.getAddress().getHostAddress() + ":" + address.getPort();
  }

  /** Returns the controls of the job queue. */
  public Jobs jobs() {
    return jobs;
  }

  /** Returns every volume in order of creation, hidden ones too. */
  public List<HeketiVolume> volumes() {
    synchronized (database) {
      return database.volumes();
    }
  }

  /** Adds a replica-3 volume to the first cluster's records, with no job and no back end. */
  public HeketiVolume addVolume(String name, long sizeGib) {
    return addVolume(Database.newId(), name, sizeGib);
  }

  public HeketiVolume addVolume(String id, String name, long sizeGib) {
    synchronized (database) {
      String cluster = database.clusterIds().get(0);
      HeketiVolume volume =
          new HeketiVolume(id, name, cluster, sizeGib, 0, "replicate:3", List.of(), false);
      database.put(volume);
      return volume;
    }
  }

  /** Changes a volume's size behind its users' backs. */
  public void resize(String id, long sizeGib) {
    synchronized (database) {
      database.put(database.volume(id).withSize(sizeGib));
    }
  }

  /** Sets how many Gluster snapshots a volume has. */
  public void snapshots(String id, int count) {
    synchronized (database) {
      database.setSnapshots(id, count);
    }
  }

  public List<Exchange> requests() {
    return List.copyOf(log);
  }

  /** Counts the requests whose {@code METHOD PATH} matches a regular expression. */
  public long count(String line) {
    return requests().stream().map(Exchange::line).filter(text -> text.matches(line)).count();
  }

  /** Has a node report itself as offline. Volumes are placed as before. */
  public void takeOffline(String address) {
    synchronized (database) {
      database.takeOffline(address);
    }
  }

  public void clearRequests() {
    log.clear();
  }

  public void inject(Fault fault) {
    faults.add(fault);
  }

  public void clearFaults() {
    faults.clear();
  }

  public void rotateKey(String key) {
    adminKey = key;
  }

  /** In maintenance only reads are served. */
  public void maintenance(boolean on) {
    maintenance = on;
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      String method = exchange.getRequestMethod();
      String path = exchange.getRequestURI().getPath();
      String body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      Fault fault =
          faults.stream().filter(f -> f.strikes(method + " " + path)).findFirst().orElse(null);
      if (fault == null || fault.effect() == Fault.Effect.ANSWER) {
        Reply reply = fault == null ? serve(exchange, body) : fault.reply();
        log.add(new Exchange(method, path, body, reply.status()));
        send(exchange, reply);
        return;
      }
      if (fault.effect() == Fault.Effect.LOSE_ANSWER) {
        serve(exchange, body);
      }
      log.add(new Exchange(method, path, body, 0));
      if (fault.effect() == Fault.Effect.HANG) {
        Thread.sleep(Long.MAX_VALUE);
      } else if (fault.effect() == Fault.Effect.ENDLESS) {
        flood(exchange);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Reply serve(HttpExchange exchange, String body) {
    String method = exchange.getRequestMethod();
    String path = exchange.getRequestURI().getPath();
    if (path.equals("/hello")) {
      return new Reply(200, Map.of(), "Hello from Heketi");
    }
    try {
      if (adminKey != null) {
        String header = exchange.getRequestHeaders().getFirst("Authorization");
        TokenCheck.verify(
            header, method, path, Map.of("admin", adminKey, "user", USER_KEY), version);
      }
      Refusal.when(
          maintenance && version.hasMaintenanceMode() && !method.equals("GET"),
          503,
          "Service disabled for maintenance");
      return routes.serve(method, path, body);
    } catch (Refusal refusal) {
      return refusal.reply();
    }
  }

  private static void send(HttpExchange exchange, Reply reply) throws IOException {
    byte[] body = reply.body().getBytes(UTF_8);
    reply.headers().forEach(exchange.getResponseHeaders()::set);
    exchange.sendResponseHeaders(reply.status(), body.length == 0 ? -1 : body.length);
    if (body.length > 0) {
      exchange.getResponseBody().write(body);
    }
  }

  /** Writes until the client hangs up. */
  private static void flood(HttpExchange exchange) throws IOException {
    exchange.sendResponseHeaders(200, 0);
    byte[] chunk = "[".repeat(1 << 16).getBytes(UTF_8);
    while (!Thread.currentThread().isInterrupted()) {
      exchange.getResponseBody().write(chunk);
    }
  }

  /**
   * By default: version 10, a free loopback port, tokens checked, one cluster in memory, instant
   * jobs.
   */
  public static final class Builder {
    private InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private Version version = new Version(10);
    private String key = KEY;
    private Backend backend = Backend.MEMORY;
    private Duration jobDuration = Duration.ZERO;
    private int volumesPerCluster = 1000;
    private SSLContext tls;
    private final List<Cluster> clusters = new ArrayList<>();

    private Builder() {}

    public Builder address(String host, int port) {
      address = new InetSocketAddress(host, port);
      return this;
    }

    /** Acts as a release from 6 to 10. */
    public Builder version(int major) {
      version = new Version(major);
      return this;
    }

    public Builder key(String value) {
      key = value;
      return this;
    }

    /** Acts as {@code --disable-auth}. */
    public Builder withoutAuthentication() {
      key = null;
      return this;
    }

    public Builder backend(Backend value) {
      backend = value;
      return this;
    }

    /** Makes real volumes on the nodes that {@code lab/servers/gluster.sh start} has started. */
    public Builder realGluster() {
      return backend(new GlusterBackend());
    }

    public Builder jobDuration(Duration value) {
      jobDuration = value;
      return this;
    }

    public Builder volumesPerCluster(int limit) {
      volumesPerCluster = limit;
      return this;
    }

    public Builder tls(SSLContext context) {
      tls = context;
      return this;
    }

    /**
     * Adds a cluster. With none there is one of 1 PiB, with the addresses of the lab's nodes.
     *
     * @param nodes each node's storage addresses, with spaces between them
     */
    public Builder cluster(String id, long capacityGib, String... nodes) {
      Map<String, List<String>> byId = new LinkedHashMap<>();
      Stream.of(nodes).forEach(node -> byId.put(Database.newId(), List.of(node.split(" "))));
      clusters.add(new Cluster(id, byId, capacityGib));
      return this;
    }

    public HeketiStandIn start() {
      if (clusters.isEmpty()) {
        cluster("a".repeat(32), 1L << 20, GlusterBackend.SERVERS);
      }
      try {
        return new HeketiStandIn(this);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
  }
}
