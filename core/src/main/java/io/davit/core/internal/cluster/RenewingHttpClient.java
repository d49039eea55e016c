package io.davit.core.internal.cluster;

import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpClient;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.fabric8.kubernetes.client.http.StandardHttpClient;
import io.fabric8.kubernetes.client.http.StandardHttpClientBuilder;
import io.fabric8.kubernetes.client.http.StandardHttpRequest;
import io.fabric8.kubernetes.client.http.StandardWebSocketBuilder;
import io.fabric8.kubernetes.client.http.WebSocket;
import io.fabric8.kubernetes.client.http.WebSocketResponse;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Puts {@link Connections} between fabric8 and its transport, whichever that is. Credentials and
 * retries stay above, so that the retry of a request that met silence gets a new connection.
 */
final class RenewingHttpClient
    extends StandardHttpClient<RenewingHttpClient, HttpClient.Factory, RenewingHttpClient.Setup> {
  private final Connections connections;

  private RenewingHttpClient(Setup setup, AtomicBoolean closed, Connections connections) {
    super(setup, closed);
    this.connections = connections;
  }

  /** Returns a builder with another client's transport, TLS, proxy and interceptors. */
  static Setup like(StandardHttpClientBuilder<?, ?, ?> model) {
    Setup setup = new Setup(model.getClientFactory());
    copyRoute(model, setup);
    copyTls(model, setup);
    setup.getInterceptors().putAll(model.getInterceptors());
    setup.getTags().putAll(model.getTags());
    return setup;
  }

  Connections connections() {
    return connections;
  }

  @Override
  public CompletableFuture<HttpResponse<AsyncBody>> consumeBytesDirect(
      StandardHttpRequest request, AsyncBody.Consumer<List<ByteBuffer>> consumer) {
    return connections.send(request, consumer);
  }

  @Override
  public CompletableFuture<WebSocketResponse> buildWebSocketDirect(
      StandardWebSocketBuilder request, WebSocket.Listener listener) {
    return ((StandardHttpClient<?, ?, ?>) connections.transportForWebSocket())
        .buildWebSocketDirect(request, listener);
  }

  @Override
  protected void doClose() {
    connections.close();
  }

  private static void copyRoute(StandardHttpClientBuilder<?, ?, ?> from, HttpClient.Builder to) {
    Optional.ofNullable(from.getConnectTimeout())
        .ifPresent(limit -> to.connectTimeout(limit.toNanos(), TimeUnit.NANOSECONDS));
    if (from.isFollowRedirects()) {
      to.followAllRedirects();
    }
    to.proxyType(from.getProxyType())
        .proxyAddress(from.getProxyAddress())
        .proxyAuthorization(from.getProxyAuthorization())
        .tlsVersions(from.getTlsVersions());
  }

  private static void copyTls(StandardHttpClientBuilder<?, ?, ?> from, HttpClient.Builder to) {
    if (from.getSslContext() != null) {
      to.sslContext(from.getKeyManagers(), from.getTrustManagers());
    }
    to.tlsServerName(from.getTlsServerName());
  }

  /** The client's builder. Its factory is that of the transport. */
  static final class Setup
      extends StandardHttpClientBuilder<RenewingHttpClient, HttpClient.Factory, Setup> {
    Setup(HttpClient.Factory transport) {
      super(transport);
      interceptors.put("ascii-watches", new AsciiWatches());
    }

    /** Compares names, since a host with another transport lacks the class. */
    static boolean isJdk(HttpClient.Factory transport) {
      return transport
          .getClass()
          .getName()
          .equals("io.fabric8.kubernetes.client.jdkhttp.JdkHttpClientFactory");
    }

    @Override
    public RenewingHttpClient build() {
      return client == null
          ? new RenewingHttpClient(this, new AtomicBoolean(), new Connections(this::newTransport))
          : new RenewingHttpClient(this, client.getClosed(), client.connections);
    }

    @Override
    protected Setup newInstance(HttpClient.Factory transport) {
      return new Setup(transport);
    }

    private HttpClient newTransport() {
      HttpClient.Builder transport;
      if (isJdk(clientFactory)) {
        transport = JdkTransport.builder(sslContext, tlsServerName);
      } else {
        transport = clientFactory.newBuilder();
        copyTls(this, transport);
      }
      copyRoute(this, transport);
      // With HTTP/2 all requests share one connection, which outlives their time-outs.
      return transport
          .preferHttp11()
          .tag(new RequestConfigBuilder().withRequestRetryBackoffLimit(0).build())
          .build();
    }
  }
}
