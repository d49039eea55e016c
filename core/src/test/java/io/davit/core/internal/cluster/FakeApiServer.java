package io.davit.core.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.davit.core.internal.objects.Json;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * An API server in memory, with versions, watches, merge patches and finalizers. It validates
 * nothing and binds nothing; the lab has the real one. A test can make any request fail.
 */
public final class FakeApiServer implements AutoCloseable {
  private static final Pattern PATH =
      Pattern.compile(
          "/(?:api|apis/[^/]+)/v1(?:/namespaces/([^/]+)(?=/))?/([^/]+)(?:/([^/]+))?(/status)?");

  private final HttpServer server;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final Map<String, ObjectNode> objects = new TreeMap<>();
  private final List<Change> changes = new ArrayList<>();
  private final List<String> requests = new CopyOnWriteArrayList<>();
  private final List<Fault> faults = new CopyOnWriteArrayList<>();
  private final Set<InetSocketAddress> connections = ConcurrentHashMap.newKeySet();
  private final Set<InetSocketAddress> silenced = ConcurrentHashMap.newKeySet();
  public volatile int minorVersion = 34;

  /** Watches of this plural never hear of what changes while it is set. */
  public volatile String unannounced = "";

  /** Requests of "davit" that match this are logged, and then wait until {@link #heal}. */
  public volatile String held = "";

  /** Access reviews deny this plural. */
  public volatile String barred = "";

  /** Whether discovery shows the kinds of snapshots. */
  public volatile boolean hasSnapshotKinds;

  /** Whether discovery shows the kind NodeCall. */
  public volatile boolean hasNodeCalls;

  private record Change(String plural, String line) {}

  private record Fault(String pattern, int code, boolean afterEffect, AtomicInteger left) {}

  private record Answer(int code, JsonNode body) {}

  static {
    // Otherwise each answer waits 40 ms for an acknowledgement.
    System.setProperty("sun.net.httpserver.nodelay", "true");
  }

  public FakeApiServer() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setExecutor(threads);
    server.createContext("/", this::serve);
    server.start();
    store("namespaces/kube-system", ApiResource.NAMESPACE.object("", "kube-system"));
  }

  /**
   * Returns a client with the product's HTTP settings that never retries. Only those named "davit"
   * are logged and made to fail.
   */
  public KubernetesClient client(String name) {
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + server.getAddress().getPort() + "/");
    config.setRequestRetryBackoffLimit(0);
    config.setUserAgent(name);
    return Clients.open(config, Optional.empty());
  }

  /** Returns the requests that match, each as in {@code POST configmaps} or {@code GET pods/a}. */
  public List<String> requests(String pattern) {
    return requests.stream().filter(request -> request.matches(pattern)).toList();
  }

  public void refuse(String pattern, int code, int times) {
    faults.add(new Fault(pattern, code, false, new AtomicInteger(times)));
  }

  public void loseAnswer(String pattern) {
    faults.add(new Fault(pattern, 504, true, new AtomicInteger(1)));
  }

  public synchronized void heal() {
    faults.clear();
    held = "";
    notifyAll();
  }

  private synchronized void waitWhileHeld(String request) throws InterruptedException {
    while (request.matches(held)) {
      wait();
    }
  }

  /** Leaves the connections that "davit" has made so far open, and sends nothing more on them. */
  public void silenceConnections() {
    silenced.addAll(connections);
  }

  private void hangIfSilenced(HttpExchange exchange) throws InterruptedException {
    if (isDavit(exchange) && silenced.contains(exchange.getRemoteAddress())) {
      Thread.sleep(Long.MAX_VALUE);
    }
  }

  private static boolean isDavit(HttpExchange exchange) {
    return "davit".equals(exchange.getRequestHeaders().getFirst("User-Agent"));
  }

  private void serve(HttpExchange exchange) throws IOException {
    try (exchange) {
      if (isDavit(exchange)) {
        connections.add(exchange.getRemoteAddress());
      }
      hangIfSilenced(exchange);
      Matcher path = PATH.matcher(exchange.getRequestURI().getPath());
      String query = Objects.toString(exchange.getRequestURI().getQuery(), "");
      String text = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      Answer answer =
          new Answer(200, Json.object().put("major", "1").put("minor", minorVersion + "+"));
      if (path.matches() && query.contains("watch=true")) {
        watch(exchange, path.group(2), query);
        return;
      } else if (path.matches() && path.group(2).equals("selfsubjectaccessreviews")) {
        ObjectNode review = Json.parse(text);
        review
            .putObject("status")
            .put(
                "allowed", !review.at("/spec/resourceAttributes/resource").asText().equals(barred));
        answer = new Answer(201, review);
      } else if (exchange.getRequestURI().getPath().equals("/apis/snapshot.storage.k8s.io/v1")) {
        answer = hasSnapshotKinds ? new Answer(200, snapshotKinds()) : status(404, "NotFound");
      } else if (hasNodeCalls && exchange.getRequestURI().getPath().equals("/apis/davit.io/v1")) {
        answer = new Answer(200, Json.parse("{\"resources\": [{\"name\": \"nodecalls\"}]}"));
      } else if (path.matches()) {
        answer = withFaults(exchange, path, text.isEmpty() ? Json.object() : Json.parse(text));
      }
      byte[] body = Json.write(answer.body()).getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(answer.code(), body.length);
      exchange.getResponseBody().write(body);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static ObjectNode snapshotKinds() {
    ObjectNode list = Json.object();
    for (ApiResource kind : List.of(ApiResource.SNAPSHOT, ApiResource.SNAPSHOT_CONTENT)) {
      list.withArrayProperty("resources").addObject().put("name", kind.plural());
    }
    return list;
  }

  private Answer withFaults(HttpExchange exchange, Matcher path, ObjectNode body)
      throws InterruptedException {
    String method = exchange.getRequestMethod();
    String query = Objects.toString(exchange.getRequestURI().getQuery(), "");
    Optional<Fault> fault = Optional.empty();
    if (isDavit(exchange)) {
      String request = method + " " + path.group().substring(path.start(2));
      requests.add(request);
      waitWhileHeld(request);
      fault =
          faults.stream()
              .filter(f -> request.matches(f.pattern()) && f.left().getAndDecrement() > 0)
              .findFirst();
    }
    if (fault.isEmpty()) {
      return handle(method, path, query, body);
    }
    if (fault.get().afterEffect()) {
      handle(method, path, query, body);
    }
    return status(fault.get().code(), "words of the server");
  }

  private synchronized Answer handle(String method, Matcher path, String query, ObjectNode body) {
    String folder = path.group(2) + "/" + (path.group(1) == null ? "" : path.group(1) + "/");
    if (method.equals("POST")) {
      String key = folder + Meta.name(body);
      return objects.containsKey(key)
          ? status(409, "AlreadyExists")
          : new Answer(201, store(key, body));
    }
    if (path.group(3) == null) {
      return new Answer(200, page(folder, query));
    }
    String key = folder + path.group(3);
    ObjectNode current = objects.get(key);
    if (current == null) {
      return status(404, "NotFound");
    }
    String expected =
        method.equals("DELETE")
            ? body.at("/preconditions/resourceVersion").asText("")
            : Meta.version(body);
    if (!expected.isEmpty() && !expected.equals(Meta.version(current))) {
      return status(409, "Conflict");
    }
    if (method.equals("GET")) {
      return new Answer(200, current);
    }
    ObjectNode next = method.equals("PUT") ? body : current.deepCopy();
    if (method.equals("PATCH")) {
      merge(next, body);
    } else if (method.equals("DELETE")) {
      next.withObjectProperty("metadata").put("deletionTimestamp", "2030-01-01T00:00:00Z");
    }
    next.withObjectProperty("metadata").put("uid", Meta.uid(current));
    return new Answer(200, store(key, next));
  }

  private ObjectNode page(String folder, String query) {
    int from = number(query, "continue", 0);
    int limit = number(query, "limit", Integer.MAX_VALUE);
    ObjectNode list = Json.object();
    ObjectNode metadata =
        list.putObject("metadata").put("resourceVersion", Integer.toString(changes.size()));
    ArrayNode items = list.putArray("items");
    objects.entrySet().stream()
        .filter(one -> one.getKey().startsWith(folder))
        .filter(one -> hasSelectedLabel(one.getValue(), query))
        .skip(from)
        .limit(limit)
        .forEach(one -> items.add(one.getValue()));
    if (items.size() == limit) {
      metadata.put("continue", Integer.toString(from + limit));
    }
    return list;
  }

  /** Heeds only a selector that asks for a label with any value. */
  private static boolean hasSelectedLabel(JsonNode object, String query) {
    Matcher label = Pattern.compile("labelSelector=([^&=]+)(&|$)").matcher(query);
    return !label.find() || Meta.label(object, label.group(1)).isPresent();
  }

  private static int number(String query, String name, int otherwise) {
    Matcher value = Pattern.compile(name + "=(\\d+)").matcher(query);
    return value.find() ? Integer.parseInt(value.group(1)) : otherwise;
  }

  private synchronized ObjectNode store(String key, ObjectNode object) {
    ObjectNode metadata = object.withObjectProperty("metadata");
    metadata.put("resourceVersion", Integer.toString(changes.size() + 1));
    if (Meta.uid(object).isEmpty()) {
      metadata.put("uid", UUID.randomUUID().toString());
    }
    if (key.startsWith("persistentvolumes/") && !object.has("status")) {
      object.putObject("status").put("phase", "Pending");
    }
    String type = objects.put(key, object) == null ? "ADDED" : "MODIFIED";
    if (Meta.isDeleting(object) && Meta.finalizers(object).isEmpty()) {
      objects.remove(key);
      type = "DELETED";
    }
    String plural = key.replaceAll("/.*", "");
    changes.add(
        new Change(
            plural.equals(unannounced) ? "" : plural,
            Json.write(Json.object().put("type", type).set("object", object))));
    notifyAll();
    return object;
  }

  private void watch(HttpExchange exchange, String plural, String query)
      throws IOException, InterruptedException {
    long end = System.nanoTime() + TimeUnit.SECONDS.toNanos(number(query, "timeoutSeconds", 1800));
    exchange.sendResponseHeaders(200, 0);
    exchange.getResponseBody().flush();
    for (int position = number(query, "resourceVersion", 0); ; position++) {
      Optional<Change> change = awaitChange(position, end);
      hangIfSilenced(exchange);
      if (change.isEmpty()) {
        return;
      }
      if (change.get().plural().equals(plural)) {
        exchange.getResponseBody().write((change.get().line() + "\n").getBytes(UTF_8));
        exchange.getResponseBody().flush();
      }
    }
  }

  private synchronized Optional<Change> awaitChange(int position, long end)
      throws InterruptedException {
    while (changes.size() <= position) {
      if (end - System.nanoTime() <= 0) {
        return Optional.empty();
      }
      TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
    }
    return Optional.of(changes.get(position));
  }

  private static void merge(ObjectNode target, JsonNode patch) {
    patch.forEachEntry(
        (name, value) -> {
          if (value.isNull()) {
            target.remove(name);
          } else if (value.isObject()) {
            merge(target.withObjectProperty(name), value);
          } else {
            target.set(name, value);
          }
        });
  }

  private static Answer status(int code, String reason) {
    ObjectNode status =
        Json.object().put("apiVersion", "v1").put("kind", "Status").put("status", "Failure");
    return new Answer(code, status.put("code", code).put("reason", reason).put("message", reason));
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdownNow();
  }
}
