package io.davit.core.internal.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsExchange;
import com.sun.net.httpserver.HttpsServer;
import io.davit.api.StorageException;
import io.davit.core.internal.support.ProxySettings;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.ExtendedSSLSession;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The way to the API server: proxies, and the name that its certificate must have. */
class RoutesTest {
  private static final InetSocketAddress ANY_PORT =
      new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

  private final List<String> seen = new CopyOnWriteArrayList<>();
  private final List<HttpServer> servers = new ArrayList<>();

  @TempDir Path folder;

  @AfterEach
  void stop() {
    servers.forEach(server -> server.stop(0));
  }

  @ParameterizedTest
  @ValueSource(strings = {"*.corp.example,10.96.0.1", "localhost, 10.96.0.1", "10.96.0.0/16", "*"})
  void everyFormOfNoProxyThatGoAcceptsExemptsTheServer(String exemptions) {
    URI server = URI.create("https://10.96.0.1:443/");
    String proxy = "http://proxy.example:3128";
    assertThat(ApiProxy.choose(server, Optional.empty(), Map.of("HTTPS_PROXY", proxy)))
        .map(ProxySettings.Proxy::url)
        .contains(proxy);
    assertThat(
            ApiProxy.choose(
                server, Optional.empty(), Map.of("HTTPS_PROXY", proxy, "NO_PROXY", exemptions)))
        .isEmpty();
  }

  @Test
  void theEnvironmentsProxyIsAskedWithItsLogin() throws IOException {
    Map<String, String> environment =
        Map.of(
            "HTTP_PROXY",
            "http://me:pw@127.0.0.1:" + start(HttpServer.create(ANY_PORT, 0)),
            "NO_PROXY",
            "*.corp.example, localhost");
    assertThat(version("server: 'http://api.invalid'", environment)).isEqualTo(34);
    assertThat(seen).contains("http://api.invalid/version", "Basic bWU6cHc=");
  }

  @Test
  void theKubeconfigsProxyServesEvenAnExemptServer() throws IOException {
    int proxy = start(HttpServer.create(ANY_PORT, 0));
    String cluster = "server: 'http://127.0.0.1:1', proxy-url: 'http://127.0.0.1:" + proxy + "'";
    assertThat(version(cluster, Map.of("NO_PROXY", "*"))).isEqualTo(34);
    assertThat(seen).contains("http://127.0.0.1:1/version");
  }

  @ParameterizedTest
  @ValueSource(strings = {"socks5://me:canary@127.0.0.1:1", "https://127.0.0.1:1", "canary ://"})
  void aProxyThatCannotWorkIsRefusedByName(String url) {
    assertThatThrownBy(
            () -> version("server: 'https://127.0.0.1:1', proxy-url: '" + url + "'", Map.of()))
        .isInstanceOf(StorageException.class)
        .hasMessageContaining("the kubeconfig's proxy-url")
        .hasMessageNotContaining("canary");
  }

  @Test
  void aTlsServerNameThatIsNoHostNameIsRefused() {
    assertThatThrownBy(
            () -> version("server: 'https://127.0.0.1:1', tls-server-name: 'a b'", Map.of()))
        .hasMessageContaining("tls-server-name \"a b\" is no host name");
  }

  @Test
  void theTlsServerNameIsAskedForAndMustBeInTheCertificate() throws Exception {
    KeyStore keys = certificateFor("dns:api.example,dns:localhost");
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(keys, "changeit".toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(managers.getKeyManagers(), null, null);
    HttpsServer server = HttpsServer.create(ANY_PORT, 0);
    server.setHttpsConfigurator(new HttpsConfigurator(tls));
    String pem =
        "-----BEGIN CERTIFICATE-----\n%s\n-----END CERTIFICATE-----\n"
            .formatted(Base64.getEncoder().encodeToString(keys.getCertificate("a").getEncoded()));
    String cluster =
        "server: 'https://localhost:%d', certificate-authority: '%s'"
            .formatted(start(server), Files.writeString(folder.resolve("ca.pem"), pem));

    assertThat(version(cluster + ", tls-server-name: api.example", Map.of())).isEqualTo(34);
    assertThat(seen).contains("api.example");
    String byAddress = cluster.replace("localhost", "127.0.0.1");
    assertThat(version(byAddress + ", tls-server-name: api.example", Map.of())).isEqualTo(34);
    // The certificate has the URL's host, which must not make up for the name.
    for (String wrong :
        List.of(
            cluster + ", tls-server-name: other.example",
            cluster + ", tls-server-name: 127.0.0.1",
            byAddress)) {
      assertThatThrownBy(() -> version(wrong, Map.of()))
          .isInstanceOfSatisfying(
              StorageException.class,
              error -> assertThat(error.detail().orElseThrow()).contains("No subject alternative"));
    }
  }

  private KeyStore certificateFor(String names) throws Exception {
    Path file = folder.resolve("keys.p12");
    List<String> keytool = new ArrayList<>();
    keytool.add(Path.of(System.getProperty("java.home"), "bin", "keytool").toString());
    keytool.addAll(List.of("-genkeypair", "-alias", "a", "-keyalg", "EC", "-dname", "CN=a"));
    keytool.addAll(List.of("-ext", "san=" + names, "-storepass", "changeit"));
    keytool.addAll(List.of("-keystore", file.toString()));
    assertThat(new ProcessBuilder(keytool).start().waitFor()).isZero();
    return KeyStore.getInstance(file.toFile(), "changeit".toCharArray());
  }

  private int version(String cluster, Map<String, String> environment) throws IOException {
    String text =
        """
        clusters: [{name: a, cluster: {%s}}]
        contexts: [{name: c, context: {cluster: a}}]
        current-context: c
        """
            .formatted(cluster);
    Path file = Files.writeString(folder.resolve("config"), text);
    try (KubernetesClient client = Clients.connect(Optional.of(file), environment)) {
      return new ClusterApi(client).minorVersion();
    }
  }

  private int start(HttpServer server) {
    servers.add(server);
    server.createContext("/", this::answer);
    server.start();
    return server.getAddress().getPort();
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      seen.add(exchange.getRequestURI().toString());
      seen.addAll(exchange.getRequestHeaders().getOrDefault("Proxy-Authorization", List.of()));
      if (exchange instanceof HttpsExchange secure) {
        ((ExtendedSSLSession) secure.getSSLSession())
            .getRequestedServerNames()
            .forEach(name -> seen.add(((SNIHostName) name).getAsciiName()));
      }
      byte[] body = "{\"major\": \"1\", \"minor\": \"34\"}".getBytes(UTF_8);
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }
}
