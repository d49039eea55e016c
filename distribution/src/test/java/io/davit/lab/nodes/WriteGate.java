package io.davit.lab.nodes;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import io.davit.lab.csi.Release;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/**
 * An admission webhook that sees each write of the controller and the agents to the API server. It
 * holds each volume at another of its writes, so that one kill meets every step.
 */
final class WriteGate implements AutoCloseable {
  private static final Pattern VOLUME = Pattern.compile("pvc-[0-9a-f-]{36}");
  private static final ObjectMapper JSON = new ObjectMapper();

  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final HttpsServer server =
      HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
  private final Queue<Integer> unassigned = new ArrayDeque<>();
  private final Map<String, Integer> stops = new HashMap<>();
  private final Map<String, List<String>> writes = new HashMap<>();
  private final List<String> held = new ArrayList<>();
  private CompletableFuture<Boolean> verdict = new CompletableFuture<>();

  WriteGate() throws IOException, GeneralSecurityException {
    server.setHttpsConfigurator(new HttpsConfigurator(theLabsKey()));
    server.createContext("/", this::review);
    server.setExecutor(threads);
    server.start();
    byte[] certificate = Files.readAllBytes(Archive.labState("k8s/server.crt"));
    Cluster.apply(
        """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingWebhookConfiguration
        metadata: {name: write-gate}
        webhooks:
          - name: write-gate.lab.test
            admissionReviewVersions: [v1]
            sideEffects: None
            failurePolicy: Ignore
            timeoutSeconds: 30
            clientConfig: {url: "https://127.0.0.1:%d/", caBundle: %s}
            matchConditions:
              - {name: davit, expression: "request.userInfo.username.contains(':%s:')"}
            rules:
              - apiGroups: ["", davit.io]
                apiVersions: ["*"]
                operations: ["*"]
                resources: [configmaps, persistentvolumes, nodecalls, nodecalls/status]
        """
            .formatted(
                server.getAddress().getPort(),
                Base64.getEncoder().encodeToString(certificate),
                Release.NAMESPACE));
  }

  /** Forgets all writes, and holds each of the next volumes at one of these, counted from 1. */
  synchronized void holdAt(List<Integer> numbers) {
    unassigned.addAll(numbers);
    stops.clear();
    writes.clear();
    held.clear();
    verdict = new CompletableFuture<>();
  }

  /** Returns the writes that are held. */
  synchronized List<String> held() {
    return List.copyOf(held);
  }

  synchronized List<String> writesFor(String volume) {
    return List.copyOf(writes.getOrDefault(volume, List.of()));
  }

  /** Ends the hold. The writes that were held take effect, or are lost. */
  synchronized void release(boolean takeEffect) {
    unassigned.clear();
    stops.clear();
    verdict.complete(takeEffect);
  }

  private synchronized CompletableFuture<Boolean> admit(String volume, String write) {
    List<String> earlier = writes.computeIfAbsent(volume, unused -> new ArrayList<>());
    if (earlier.isEmpty() && !unassigned.isEmpty()) {
      stops.put(volume, unassigned.remove());
    }
    earlier.add(write);
    int stop = stops.getOrDefault(volume, Integer.MAX_VALUE);
    if (earlier.size() == stop) {
      held.add(stop + " " + write);
    }
    // Later ones too, or a retry after a time-out would get past.
    return earlier.size() >= stop ? verdict : CompletableFuture.completedFuture(true);
  }

  private void review(HttpExchange exchange) throws IOException {
    try (exchange) {
      ObjectNode review = (ObjectNode) JSON.readTree(exchange.getRequestBody());
      JsonNode request = review.remove("request");
      String write =
          "%s %s %s"
              .formatted(
                  request.path("operation").asText(),
                  request.at("/resource/resource").asText(),
                  request.path("subResource").asText());
      Optional<String> volume =
          VOLUME
              .matcher(request.toString())
              .results()
              .map(MatchResult::group)
              .findFirst()
              .filter(any -> !isHeartbeat(request) && !isAudit(request));
      review
          .putObject("response")
          .put("uid", request.path("uid").asText())
          .put("allowed", volume.map(name -> admit(name, write.strip()).join()).orElse(true))
          .putObject("status")
          .put("code", 503);
      exchange.getResponseHeaders().add("Content-Type", "application/json");
      exchange.sendResponseHeaders(200, 0);
      JSON.writeValue(exchange.getResponseBody(), review);
    }
  }

  private static boolean isAudit(JsonNode request) {
    return request.at("/object/spec/operation").asText().matches("list|exists");
  }

  /** A slow call has more of them, and they change nothing. */
  private static boolean isHeartbeat(JsonNode request) {
    return request.path("subResource").asText().equals("status")
        && Stream.of("/status/question", "/status/result")
            .allMatch(
                field -> request.at("/object" + field).equals(request.at("/oldObject" + field)));
  }

  private static SSLContext theLabsKey() throws IOException, GeneralSecurityException {
    Path file = Archive.labState("write-gate.p12");
    Shell.bash(
        "openssl pkcs12 -export -passout pass:lab -in %1$s.crt -inkey %1$s.key -out %2$s"
            .formatted(Archive.labState("k8s/server"), file));
    KeyStore store = KeyStore.getInstance("PKCS12");
    try (InputStream content = Files.newInputStream(file)) {
      store.load(content, "lab".toCharArray());
    }
    KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    keys.init(store, "lab".toCharArray());
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), null, null);
    return context;
  }

  @Override
  public void close() {
    release(true);
    Cluster.kubectl("delete", "validatingwebhookconfiguration", "write-gate").ok();
    server.stop(0);
    threads.shutdownNow();
  }
}
