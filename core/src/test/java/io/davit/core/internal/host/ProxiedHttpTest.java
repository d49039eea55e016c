package io.davit.core.internal.host;

import static io.davit.core.Failures.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.core.internal.support.ProxySettings;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import org.assertj.core.api.InstanceOfAssertFactories;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Names are resolved by the test, and every address is a loopback one. */
class ProxiedHttpTest {
  /** Only the proxy can resolve this name. */
  private static final String OUTSIDE = "outside.test";

  private static final String IN_HOUSE = "in-house.test";
  private static final String LOGIN =
      Base64.getEncoder().encodeToString("ann:hunter2".getBytes(UTF_8));
  private static TlsServer site;

  @TempDir Path home;
  private final ExecutorService threads = Executors.newCachedThreadPool();
  private final List<String> asked = new CopyOnWriteArrayList<>();
  private final List<AutoCloseable> toClose = new CopyOnWriteArrayList<>();
  private volatile String answer = "HTTP/1.1 200 OK\r\nVia: test\r\n\r\n";
  private ServerSocket proxy;

  @BeforeAll
  static void startSite(@TempDir Path folder) throws Exception {
    site = TlsServer.create(folder, "dns:" + OUTSIDE + ",dns:" + IN_HOUSE);
    site.server()
        .createContext(
            "/",
            exchange -> {
              try (exchange) {
                boolean leaked = exchange.getRequestHeaders().containsKey("Proxy-Authorization");
                exchange.sendResponseHeaders(leaked ? 400 : 204, -1);
              }
            });
    site.server().start();
  }

  @AfterAll
  static void stopSite() {
    site.server().stop(0);
  }

  @BeforeEach
  void startProxy() throws IOException {
    proxy = new ServerSocket(0, 10, InetAddress.getLoopbackAddress());
    toClose.add(proxy);
    Future<?> unused =
        threads.submit(
            () -> {
              while (!proxy.isClosed()) {
                serve(proxy.accept());
              }
              return null;
            });
  }

  @AfterEach
  void stop() throws Exception {
    for (AutoCloseable part : toClose) {
      part.close();
    }
    threads.shutdownNow();
  }

  @Test
  void theProxyIsAskedByNameAndOnlyItSeesItsLogin() {
    assertThat(client("").send(request("https", OUTSIDE).allowProxy().build()).status())
        .isEqualTo(204);

    assertThat(asked)
        .singleElement(InstanceOfAssertFactories.STRING)
        .startsWith("CONNECT " + OUTSIDE + ":" + site.server().getAddress().getPort() + " HTTP/1.1")
        .contains("Proxy-Authorization: Basic " + LOGIN)
        .doesNotContain("Bearer");
  }

  @Test
  void theCertificateMustStillBeTheHosts() {
    assertFails(
            ErrorKind.UNAVAILABLE,
            () -> client("").send(request("https", "other.test").allowProxy().build()))
        .hasMessageContainingAll("HTTPS_PROXY", "TLS failed");
  }

  @Test
  void requestsStayDirectUnlessTheyAllowAProxyUseTlsAndAreNotExempt() {
    assertThat(client("").send(request("https", IN_HOUSE).build()).status()).isEqualTo(204);
    assertThat(
            client("a.test, " + IN_HOUSE)
                .send(request("https", IN_HOUSE).allowProxy().build())
                .status())
        .isEqualTo(204);
    assertFails(
            ErrorKind.UNAVAILABLE,
            () -> client("").send(request("http", OUTSIDE).allowProxy().build()))
        .hasMessageContaining("does not resolve");

    assertThat(asked).isEmpty();
  }

  @Test
  void aBarredAddressIsNotReachedThroughTheProxyHoweverItIsSpelt() {
    Http http = client("", "127.0.0.0/8");

    assertFails(ErrorKind.DENIED, () -> http.send(request("https", IN_HOUSE).allowProxy().build()))
        .hasMessageContaining("barred range");
    assertFails(
            ErrorKind.UNAVAILABLE,
            () -> http.send(request("https", "0x7f000001").allowProxy().build()))
        .hasMessageContaining("does not resolve");
    assertThat(asked).isEmpty();

    // The proxy's own address is the operator's choice.
    assertThat(http.send(request("https", OUTSIDE).allowProxy().build()).status()).isEqualTo(204);
  }

  @ParameterizedTest
  @CsvSource({
    "HTTP/1.1 407, DENIED, valid login",
    "HTTP/1.0 403, DENIED, NO_PROXY",
    "HTTP/1.1 502, UNAVAILABLE, answered 502",
    "SSH-2.0, UNAVAILABLE, not HTTP"
  })
  void aRefusalNamesTheProxyButNotItsLogin(String statusLine, ErrorKind kind, String words) {
    answer = statusLine + " " + LOGIN + " hunter2\r\n\r\n";

    assertFails(kind, () -> client("").send(request("https", OUTSIDE).allowProxy().build()))
        .hasMessageContainingAll("the proxy http://127.0.0.1:", "HTTPS_PROXY", words)
        .hasMessageNotContainingAny("hunter2", LOGIN)
        .hasNoCause();
  }

  @Test
  void aSilentProxyEndsWithTheRequestsTime() {
    answer = "";
    HttpRequest request =
        request("https", OUTSIDE).allowProxy().timeout(Duration.ofMillis(300)).build();

    assertFails(ErrorKind.UNAVAILABLE, () -> client("").send(request))
        .hasMessageContaining("HTTPS_PROXY");
  }

  @Test
  void anInHouseServerThatTheProxyRefusesIsReachedDirectlyFromThenOn() {
    answer = "HTTP/1.1 403 Forbidden\r\n\r\n";
    Http http = client("");
    HttpRequest request = request("https", IN_HOUSE).allowProxy().build();

    assertThat(http.send(request).status()).isEqualTo(204);
    assertThat(http.send(request).status()).isEqualTo(204);

    assertThat(asked).hasSize(1);
  }

  @ParameterizedTest
  @CsvSource({"socks5://127.0.0.1, UNAVAILABLE", "not a URL, INVALID"})
  void aProxyThatCannotBeUsedIsNamedAndSparesInHouseServers(String value, ErrorKind kind) {
    Http http = client(Map.of("https_proxy", value));

    assertFails(kind, () -> http.send(request("https", OUTSIDE).allowProxy().build()))
        .hasMessageContaining("https_proxy");
    assertThat(http.send(request("https", IN_HOUSE).allowProxy().build()).status()).isEqualTo(204);
  }

  private Http client(String noProxy, String... barred) {
    String url = "http://ann:hunter2@127.0.0.1:" + proxy.getLocalPort();
    return client(Map.of("HTTPS_PROXY", url, "HTTP_PROXY", url, "NO_PROXY", noProxy), barred);
  }

  private Http client(Map<String, String> environment, String... barred) {
    Settings settings = new Settings();
    settings.home = home;
    HostServices host = new HostServices(settings);
    AddressGuard guard = new AddressGuard(List.of(barred), ProxiedHttpTest::resolve);
    GuardedHttp http =
        new GuardedHttp(guard, ProxySettings.of(environment), host.calls(), host.caches());
    toClose.add(http);
    toClose.add(host.locks());
    return http;
  }

  private static InetAddress[] resolve(String host) throws UnknownHostException {
    if (host.equals(IN_HOUSE) || host.equals("127.0.0.1")) {
      return new InetAddress[] {InetAddress.getLoopbackAddress()};
    }
    throw new UnknownHostException(host);
  }

  private static HttpRequest.Builder request(String scheme, String host) {
    URI uri = URI.create(scheme + "://" + host + ":" + site.server().getAddress().getPort());
    return HttpRequest.builder("PUT", uri)
        .header("Authorization", "Bearer token")
        .trustedCertificates(site.pem());
  }

  /** Notes the request's head, gives the answer, and leads any tunnel to the site. */
  private void serve(Socket client) throws IOException {
    toClose.add(client);
    BufferedReader head = new BufferedReader(new InputStreamReader(client.getInputStream(), UTF_8));
    asked.add(head.lines().takeWhile(line -> !line.isEmpty()).collect(Collectors.joining("\n")));
    client.getOutputStream().write(answer.getBytes(UTF_8));
    if (answer.startsWith("HTTP/1.1 200")) {
      Socket server =
          new Socket(InetAddress.getLoopbackAddress(), site.server().getAddress().getPort());
      toClose.add(server);
      Future<?> unusedUp =
          threads.submit(() -> client.getInputStream().transferTo(server.getOutputStream()));
      Future<?> unusedDown =
          threads.submit(() -> server.getInputStream().transferTo(client.getOutputStream()));
    }
  }
}
