package io.davit.lab.moves;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/**
 * A proxy for the lab's API server. It kills one command with SIGKILL once the server has accepted
 * so many of its writes, before the command hears of the last.
 */
public final class Tripwire {
  private final int limit;
  private final List<String> writes = new CopyOnWriteArrayList<>();
  private final CompletableFuture<Shell.Running> command = new CompletableFuture<>();
  private final HttpClient client = HttpClient.newBuilder().sslContext(trustingTheLab()).build();
  private final String token = Files.readString(Archive.labState("k8s/admin.token")).strip();

  private Tripwire(int limit) throws IOException, GeneralSecurityException {
    this.limit = limit;
  }

  /**
   * Runs a command that takes a kubeconfig.
   *
   * @return the write after which it was killed; empty if it succeeded with fewer
   */
  public static Optional<String> killAfter(int writes, Function<Path, Shell.Running> start)
      throws IOException, GeneralSecurityException {
    return new Tripwire(writes).run(start);
  }

  private Optional<String> run(Function<Path, Shell.Running> start) throws IOException {
    ExecutorService threads = Executors.newCachedThreadPool();
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::forward);
    server.setExecutor(threads);
    server.start();
    try {
      command.complete(start.apply(kubeconfig(server.getAddress().getPort())));
      Shell.Result result = command.join().finish();
      if (writes.size() >= limit) {
        return Optional.of(writes.get(limit - 1));
      }
      result.ok();
      return Optional.empty();
    } finally {
      server.stop(0);
      threads.shutdownNow();
    }
  }

  private void forward(HttpExchange exchange) throws IOException {
    try (exchange) {
      String method = exchange.getRequestMethod();
      String path = exchange.getRequestURI().toString();
      byte[] body = exchange.getRequestBody().readAllBytes();
      HttpRequest.Builder request =
          HttpRequest.newBuilder(URI.create("https://127.0.0.1:6443" + path))
              .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
              .header("Authorization", "Bearer " + token);
      for (String name : List.of("Accept", "Content-Type")) {
        Optional.ofNullable(exchange.getRequestHeaders().getFirst(name))
            .ifPresent(value -> request.header(name, value));
      }
      HttpResponse<InputStream> answer =
          client.send(request.build(), HttpResponse.BodyHandlers.ofInputStream());
      try (InputStream content = answer.body()) {
        if (answer.statusCode() < 300 && isWrite(method, path, body)) {
          writes.add(method + " " + path);
          if (writes.size() >= limit) {
            command.join().close();
            return;
          }
        }
        answer
            .headers()
            .firstValue("Content-Type")
            .ifPresent(type -> exchange.getResponseHeaders().add("Content-Type", type));
        exchange.sendResponseHeaders(answer.statusCode(), 0);
        byte[] buffer = new byte[16 << 10];
        for (int count; (count = content.read(buffer)) >= 0; ) {
          exchange.getResponseBody().write(buffer, 0, count);
          exchange.getResponseBody().flush();
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private static boolean isWrite(String method, String path, byte[] body) {
    return !method.equals("GET")
        && !path.contains("accessreviews")
        && !(path + new String(body, UTF_8)).matches("(?s).*(dryRun=|\"dryRun\":).*");
  }

  private static Path kubeconfig(int port) throws IOException {
    return Files.writeString(
        Archive.labState("tripwire-" + port + ".kubeconfig"),
        """
        apiVersion: v1
        kind: Config
        clusters: [{name: lab, cluster: {server: "http://127.0.0.1:%d"}}]
        users: [{name: lab, user: {}}]
        contexts: [{name: lab, context: {cluster: lab, user: lab}}]
        current-context: lab
        """
            .formatted(port));
  }

  private static SSLContext trustingTheLab() throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    try (InputStream file = Files.newInputStream(Archive.labState("k8s/server.crt"))) {
      store.setCertificateEntry(
          "lab", CertificateFactory.getInstance("X.509").generateCertificate(file));
    }
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }
}
