package io.davit.core.internal.cluster;

import io.davit.api.ErrorKind;
import io.davit.core.internal.support.ProxySettings;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.utils.HttpClientUtils;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * Chooses the proxy for the API server as kubectl does. fabric8 would fail on entries of {@code
 * NO_PROXY} that Go accepts, and ignore an {@code http://} proxy-url for an https server.
 */
final class ApiProxy {
  private static final String KUBECONFIG_FIELD = "the kubeconfig's proxy-url";

  private ApiProxy() {}

  /** Returns the kubeconfig's proxy, which no exemption covers, or else the environment's. */
  static Optional<ProxySettings.Proxy> choose(
      URI server, Optional<String> proxyUrl, Map<String, String> environment) {
    if (proxyUrl.orElse("").isBlank()) {
      return ProxySettings.of(withFabric8sOwn(environment)).proxyFor(server);
    }
    return Optional.of(
        ProxySettings.parse(KUBECONFIG_FIELD, proxyUrl.orElseThrow())
            .orElseThrow(
                () ->
                    ErrorKind.INVALID.error(
                        "%s is not a URL like http://HOST:PORT", KUBECONFIG_FIELD)));
  }

  /** Sends a client's requests through a proxy, or refuses one that its transport cannot use. */
  static void use(ProxySettings.Proxy proxy, RenewingHttpClient.Setup http, Config config) {
    boolean socks = proxy.scheme().startsWith("socks");
    if (proxy.scheme().equals("https")
        || (socks && RenewingHttpClient.Setup.isJdk(http.getClientFactory()))) {
      throw ErrorKind.INVALID.error(
          "cannot reach the API server through %s: only http:// proxies work. Use one, or forward"
              + " a port to the server and set tls-server-name in the kubeconfig",
          proxy);
    }
    http.proxyType(socks ? HttpClient.ProxyType.SOCKS5 : HttpClient.ProxyType.HTTP);
    http.proxyAddress(new InetSocketAddress(proxy.host(), proxy.port()));
    proxy
        .login()
        .map(login -> login.basicAuthorization().reveal())
        .or(
            () ->
                Optional.ofNullable(config.getProxyUsername())
                    .map(user -> HttpClientUtils.basicCredentials(user, config.getProxyPassword())))
        .ifPresent(http::proxyAuthorization);
  }

  /** Adds what only fabric8 reads: its system properties, and an HTTP proxy in ALL_PROXY. */
  private static Map<String, String> withFabric8sOwn(Map<String, String> environment) {
    Map<String, String> all = new HashMap<>(environment);
    String forAll = environment.getOrDefault("ALL_PROXY", "");
    if (forAll.startsWith("http://")) {
      all.putIfAbsent("http_proxy", forAll);
      all.putIfAbsent("https_proxy", forAll);
    }
    for (String property : new String[] {"http.proxy", "https.proxy", "no.proxy"}) {
      Optional.ofNullable(System.getProperty(property))
          .ifPresent(value -> all.put(property.toUpperCase(Locale.ROOT).replace('.', '_'), value));
    }
    return all;
  }
}
