package io.davit.core.internal.host;

import static io.davit.core.Failures.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import io.davit.api.ErrorKind;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.api.host.HttpResponse;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class GuardedHttpTest {
  private static final InetSocketAddress LOOPBACK =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  @TempDir Path home;
  private final AtomicInteger requests = new AtomicInteger();
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private HttpServer server;
  private HostServices host;

  private Http client(String... barred) {
    Settings settings = new Settings();
    settings.home = home;
    settings.barredRanges = List.of(barred);
    host = new HostServices(settings);
    return host.http();
  }

  private void serve(HttpServer fresh, HttpHandler handler) {
    server = fresh;
    server.setExecutor(threads);
    server.createContext(
        "/",
        exchange -> {
          requests.incrementAndGet();
          handler.handle(exchange);
        });
    server.start();
  }

  private void serve(HttpHandler handler) throws IOException {
    serve(HttpServer.create(LOOPBACK, 0), handler);
  }

  private HttpRequest.Builder request(String method, String origin) {
    return HttpRequest.builder(
        method, URI.create(origin + ":" + server.getAddress().getPort() + "/a%20b?c=d"));
  }

  private static void echo(HttpExchange exchange) throws IOException {
    try (exchange) {
      String seen =
          exchange.getRequestURI()
              + " "
              + exchange.getRequestHeaders().get("X-A")
              + new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      exchange.getResponseHeaders().add("Location", "/elsewhere");
      exchange.sendResponseHeaders(303, 0);
      exchange.getResponseBody().write(seen.getBytes(UTF_8));
    }
  }

  @AfterEach
  void stop() {
    host.disconnect();
    host.locks().close();
    threads.shutdownNow();
    server.stop(0);
  }

  @Test
  void sendsOneRequestAndFollowsNoRedirect() throws IOException {
    serve(GuardedHttpTest::echo);

    HttpResponse reply =
        client()
            .send(
                request("POST", "http://127.0.0.1")
                    .header("x-a", "1")
                    .body("body".getBytes(UTF_8))
                    .build());

    assertThat(reply.status()).isEqualTo(303);
    assertThat(reply.header("LOCATION")).contains("/elsewhere");
    assertThat(reply.text()).isEqualTo("/a%20b?c=d [1]body");
    assertThat(requests).hasValue(1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1", "localhost", "[::ffff:127.0.0.1]", "2130706433"})
  void aBarredAddressIsRefusedHoweverItIsSpelt(String name) throws IOException {
    serve(GuardedHttpTest::echo);
    Http http = client("127.0.0.0/8");

    assertFails(ErrorKind.DENIED, () -> http.send(request("GET", "http://" + name).build()))
        .hasMessageContaining("127.0.0.0/8");

    assertThat(requests).hasValue(0);
    assertThat(http.send(request("GET", "http://127.0.0.1").operatorAddress().build()).status())
        .isEqualTo(303);
  }

  @Test
  void aRangeBarsOnlyItsOwnAddresses() throws IOException {
    serve(GuardedHttpTest::echo);

    assertThat(client("127.0.0.2/31").send(request("GET", "http://127.0.0.1").build()).status())
        .isEqualTo(303);
    assertFails(
        ErrorKind.DENIED, () -> new AddressGuard(List.of("127.0.0.2/31")).resolve("127.0.0.3"));
    assertFails(ErrorKind.DENIED, () -> new AddressGuard(List.of("127.0.0.1")).resolve("0.0.0.0"));
    assertFails(ErrorKind.INVALID, () -> new AddressGuard(List.of("localhost/8")));
    assertFails(ErrorKind.INVALID, () -> new AddressGuard(List.of("127.0.0.0/33")));
  }

  @ParameterizedTest
  @CsvSource({"GET,UNAVAILABLE", "POST,OUTCOME_UNKNOWN"})
  void aLostOrSilentOrEndlessReplyIsUnknownOnlyForAChange(String method, ErrorKind kind)
      throws IOException {
    serve(
        exchange -> {
          switch (exchange.getRequestHeaders().getFirst("Act")) {
            case "drop" -> exchange.close();
            case "endless" -> {
              exchange.sendResponseHeaders(200, 0);
              while (true) {
                exchange.getResponseBody().write(new byte[4096]);
              }
            }
            default -> {}
          }
        });
    Http http = client();
    Function<String, HttpRequest.Builder> acting =
        act -> request(method, "http://127.0.0.1").header("Act", act);

    assertFails(kind, () -> http.send(acting.apply("drop").build()));
    assertFails(kind, () -> http.send(acting.apply("endless").build()))
        .hasMessageContaining("larger than 8Mi");
    assertFails(
            kind, () -> http.send(acting.apply("silent").timeout(Duration.ofSeconds(1)).build()))
        .hasMessageContaining("no reply within");
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https"})
  void anInterruptEndsTheWaitForAReply(String scheme) throws Exception {
    Http http = client();
    TlsServer secure = TlsServer.create(home, "ip:127.0.0.1");
    CountDownLatch asked = new CountDownLatch(1);
    serve(secure.server(), exchange -> asked.countDown());
    if (scheme.equals("http")) {
      server.stop(0);
      serve(exchange -> asked.countDown());
    }
    HttpRequest request =
        request("POST", scheme + "://127.0.0.1")
            .trustedCertificates(secure.pem())
            .timeout(Duration.ofMinutes(10))
            .build();
    FutureTask<?> call =
        new FutureTask<>(
            () ->
                assertFails(ErrorKind.OUTCOME_UNKNOWN, () -> http.send(request))
                    .hasMessageContaining("interrupted"));
    Thread caller = new Thread(call);
    caller.start();
    assertThat(asked.await(1, TimeUnit.MINUTES)).isTrue();

    caller.interrupt();

    call.get(1, TimeUnit.MINUTES);
  }

  @Test
  void aChangeThatWasNeverSentIsUnavailable() throws IOException {
    serve(GuardedHttpTest::echo);
    HttpRequest request = request("POST", "http://127.0.0.1").build();
    server.stop(0);

    assertFails(ErrorKind.UNAVAILABLE, () -> client().send(request))
        .hasMessageContaining("cannot connect");
  }

  @Test
  void trustsOnlyTheGivenAuthorityAndOnlyForItsName() throws Exception {
    Http http = client();
    TlsServer secure = TlsServer.create(home, "ip:127.0.0.1");
    serve(secure.server(), GuardedHttpTest::echo);
    String pem = secure.pem();

    assertThat(
            http.send(request("PUT", "https://127.0.0.1").trustedCertificates(pem).build())
                .status())
        .isEqualTo(303);
    assertFails(ErrorKind.UNAVAILABLE, () -> http.send(request("PUT", "https://127.0.0.1").build()))
        .hasMessageContaining("TLS");
    assertFails(
            ErrorKind.UNAVAILABLE,
            () -> http.send(request("PUT", "https://localhost").trustedCertificates(pem).build()))
        .hasMessageContaining("TLS");
    assertFails(
        ErrorKind.INVALID,
        () -> http.send(request("PUT", "https://127.0.0.1").trustedCertificates("junk").build()));
  }
}
