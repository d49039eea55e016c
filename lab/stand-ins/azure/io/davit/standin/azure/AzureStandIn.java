package io.davit.standin.azure;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.davit.api.ErrorKind;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import org.jspecify.annotations.Nullable;

/**
 * A strict stand-in for Azure: sign-in, Resource Manager and the Files API behind one HTTPS
 * address. It checks tokens, signatures, names, quotas and pauses.
 *
 * <pre>{@code
 * try (AzureStandIn azure = AzureStandIn.start()) {
 *   Access access = azure.access(Way.RESOURCE_MANAGER);
 *   builder.decorate(Http.class, azure::confine);
 * }
 * }</pre>
 */
public final class AzureStandIn implements AutoCloseable {
  public static final String TENANT = "7e4a47f0-0000-4000-8000-000000000001";
  public static final String SUBSCRIPTION = "7e4a47f0-0000-4000-8000-000000000002";
  public static final String CLIENT = "7e4a47f0-0000-4000-8000-000000000003";
  public static final String CLIENT_SECRET = "canary-client-secret";
  public static final String FEDERATED_TOKEN = "canary-federated-token";
  public static final String GROUP = "cluster";
  public static final String OTHER_GROUP = "storage";
  public static final String LOCATION = "westeurope";

  static final String STORAGE_SUFFIX = "stand-in.invalid";

  /** The Standard_LRS account that {@link Way#ACCOUNT_KEY} uses, made when first asked for. */
  public static final String KEY_ACCOUNT = "handmade";

  /** The text of every error reply, which only operators may see. */
  public static final String ERROR_TEXT = "words of the server";

  /** The ways in which a class can reach Azure. */
  public enum Way {
    RESOURCE_MANAGER,
    ACCOUNT_KEY
  }

  /** A request that has been served. Its status is 0 if it got no whole answer. */
  public record Logged(Call call, String path, int status, Instant time) {}

  static {
    // Otherwise Nagle's algorithm holds each reply's body back for 40 ms.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final CountDownLatch closed = new CountDownLatch(1);
  private final List<Logged> log = new CopyOnWriteArrayList<>();
  private final List<String> strays = new CopyOnWriteArrayList<>();
  private final Map<Call, Queue<Fault>> faults = new ConcurrentHashMap<>();
  private final Set<Call> forbidden = ConcurrentHashMap.newKeySet();
  private final Habits habits = new Habits();
  private final Throttling throttling = new Throttling(habits);
  private final Subscription subscription;
  private final SelfSigned identity;
  private final HttpsServer server;
  private final URI address;
  private final LoginApi login;
  private final Api resourceManager;
  private final Api files;

  /** Starts on a free port of 127.0.0.1, with shares that hold no files. */
  public static AzureStandIn start() {
    return start("127.0.0.1", new SmbServer() {});
  }

  /** Starts on a free port of an IPv4 address, which volumes also get as their SMB server. */
  public static AzureStandIn start(String host, SmbServer smb) {
    try {
      return new AzureStandIn(host, smb);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private AzureStandIn(String host, SmbServer smb) throws IOException {
    subscription = new Subscription(smb);
    identity = SelfSigned.of(host);
    server = HttpsServer.create(new InetSocketAddress(host, 0), 256);
    address = URI.create("https://" + host + ":" + server.getAddress().getPort());
    login = new LoginApi(address.toString(), identity.certificate);
    resourceManager =
        new ResourceManagerApi(subscription, login, throttling, forbidden, address, habits);
    files = new FilesApi(subscription, habits);
    server.setHttpsConfigurator(new HttpsConfigurator(identity.tls));
    server.setExecutor(threads);
    server.createContext("/", this::handle);
    server.start();
  }

  public URI address() {
    return address;
  }

  /** Returns the accounts and shares, to look at and to change behind a client's back. */
  public Subscription subscription() {
    return subscription;
  }

  public Habits habits() {
    return habits;
  }

  /** Returns ready class parameters and Secret contents. */
  public Access access(Way way) {
    Map<String, String> parameters =
        Map.of(
            "server",
            address.getHost(),
            "csi.storage.k8s.io/provisioner-secret-namespace",
            Access.NAMESPACE,
            "csi.storage.k8s.io/provisioner-secret-name",
            way == Way.ACCOUNT_KEY ? "azure-key" : "azure-principal");
    if (way == Way.RESOURCE_MANAGER) {
      return new Access(parameters, Map.of("cloud-config", cloudConfig(Map.of())))
          .with("fileEndpoint", address.toString());
    }
    synchronized (subscription) {
      if (subscription.find(KEY_ACCOUNT).isEmpty()) {
        subscription.addAccount(KEY_ACCOUNT, "Standard_LRS", Map.of());
      }
    }
    Map<String, String> secret =
        Map.of(
            "azurestorageaccountname",
            KEY_ACCOUNT,
            "azurestorageaccountkey",
            subscription.key(KEY_ACCOUNT),
            "ca.crt",
            identity.pem);
    return new Access(parameters, secret).with("fileEndpoint", address.toString());
  }

  /** Returns an {@code azure.json} for a service principal, with some fields replaced. */
  public String cloudConfig(Map<String, ?> changes) {
    Map<String, Object> config = new TreeMap<>();
    config.put("cloud", "AzureStackCloud");
    config.put("resourceManagerEndpoint", address.toString());
    config.put("activeDirectoryEndpoint", address.toString());
    config.put("storageEndpointSuffix", STORAGE_SUFFIX);
    config.put("caCertificate", identity.pem);
    config.put("tenantId", TENANT);
    config.put("subscriptionId", SUBSCRIPTION);
    config.put("resourceGroup", GROUP);
    config.put("location", LOCATION);
    config.put("aadClientId", CLIENT);
    config.put("aadClientSecret", CLIENT_SECRET);
    config.putAll(changes);
    return Reply.JSON.valueToTree(config).toString();
  }

  /** Writes a PKCS #12 file with which the client can sign in, and returns its password. */
  public String writeClientCertificate(Path file) throws IOException {
    Files.write(file, identity.pkcs12);
    return SelfSigned.PASSWORD;
  }

  /**
   * Wraps a client so that it sends nowhere else, and the accounts' own hosts lead here. A request
   * that tried to go elsewhere fails {@link #close}.
   */
  public Http confine(Http client) {
    return request -> {
      if (request.uri().getHost().endsWith(".file." + STORAGE_SUFFIX)) {
        String url = request.uri().toString().replaceFirst("https://[^/]+", address.toString());
        HttpRequest.Builder here = HttpRequest.builder(request.method(), URI.create(url));
        request.headers().forEach(here::header);
        request.trustedCertificates().ifPresent(here::trustedCertificates);
        return client.send(here.body(request.body()).build());
      }
      if (!request.uri().toString().startsWith(address + "/")) {
        strays.add(request.toString());
        throw ErrorKind.DENIED.error("%s is not for the stand-in", request);
      }
      return client.send(request);
    };
  }

  /** Queues faults, one for each of the next such requests. */
  public void inject(Call call, Fault... next) {
    faults.computeIfAbsent(call, unused -> new LinkedBlockingQueue<>()).addAll(List.of(next));
  }

  public void clearFaults() {
    faults.clear();
  }

  /** Takes the right to these calls out of the principal's role, and restores all others. */
  public void forbid(Call... calls) {
    forbidden.clear();
    forbidden.addAll(List.of(calls));
  }

  public void revokeTokens() {
    login.revokeTokens();
  }

  /** Switches off Resource Manager's limits, such as 100 listings in five minutes. */
  public void liftRateLimits() {
    throttling.liftLimits();
  }

  public List<Logged> requests() {
    return List.copyOf(log);
  }

  public List<Logged> requests(Call call) {
    return log.stream().filter(entry -> entry.call() == call).toList();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      Incoming request = Incoming.read(exchange);
      Api api = request.path().startsWith("/subscriptions/") ? resourceManager : files;
      if (request.path().contains("/oauth2/") || request.path().equals(LoginApi.CLOUD_PATH)) {
        api = login;
      }
      try {
        answer(exchange, api, api.identify(request), request);
      } catch (Refusal unknownCall) {
        api.describe(unknownCall).send(exchange);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void answer(HttpExchange exchange, Api api, Call call, Incoming request)
      throws IOException, InterruptedException {
    Fault fault = faults.getOrDefault(call, new ArrayDeque<>()).poll();
    Reply reply = fault instanceof Fault.Hang ? Reply.empty(0) : serve(api, call, request, fault);
    if (fault instanceof Fault.Garbage garbage) {
      reply = new Reply(garbage.status(), reply.headers(), garbage.body());
    } else if (fault instanceof Fault.LoseAnswer || fault instanceof Fault.Endless) {
      reply = Reply.empty(0);
    }
    log.add(new Logged(call, request.path(), reply.status(), Instant.now()));
    if (fault instanceof Fault.Hang) {
      closed.await();
    } else if (fault instanceof Fault.Endless) {
      exchange.sendResponseHeaders(200, 0);
      while (closed.getCount() > 0) {
        exchange.getResponseBody().write(new byte[1 << 16]);
      }
    } else if (reply.status() != 0) {
      reply.send(exchange);
      return;
    }
    throw new IOException("the server closes a connection whose handler fails");
  }

  private Reply serve(Api api, Call call, Incoming request, @Nullable Fault fault) {
    try {
      if (fault instanceof Fault.Refuse refuse) {
        throw new Refusal(refuse.status(), refuse.code());
      }
      if (fault instanceof Fault.Throttle throttle) {
        throw throttling.pause(call, throttle.seconds());
      }
      throttling.checkPause(call);
      synchronized (subscription) {
        Reply reply = api.serve(call, request);
        if (fault instanceof Fault.FailAfterwards late) {
          throw new Refusal(late.status(), late.code());
        }
        return reply;
      }
    } catch (Refusal refusal) {
      Reply reply = api.describe(refusal);
      return refusal.retryAfterSeconds > 0
          ? reply.with("Retry-After", refusal.retryAfterSeconds)
          : reply;
    }
  }

  @Override
  public void close() {
    closed.countDown();
    server.stop(0);
    threads.shutdownNow();
    if (!strays.isEmpty()) {
      throw new AssertionError("requests were aimed past the stand-in: " + strays);
    }
  }
}
