package io.davit.core.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.host.Caches;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.api.host.HttpResponse;
import io.davit.core.internal.support.Threads;
import io.davit.core.internal.support.Version;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManagerFactory;
import org.apache.hc.core5.http.ClassicHttpRequest;
import org.apache.hc.core5.http.ClassicHttpResponse;
import org.apache.hc.core5.http.Header;
import org.apache.hc.core5.http.HttpEntity;
import org.apache.hc.core5.http.HttpException;
import org.apache.hc.core5.http.config.Http1Config;
import org.apache.hc.core5.http.impl.io.DefaultBHttpClientConnection;
import org.apache.hc.core5.http.impl.io.HttpRequestExecutor;
import org.apache.hc.core5.http.io.entity.ByteArrayEntity;
import org.apache.hc.core5.http.message.BasicClassicHttpRequest;
import org.apache.hc.core5.http.protocol.HttpCoreContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * HTTP/1.1 by Apache HttpCore, on a socket of our own for each request. So the address that the
 * guard checked is the one connected to, "never sent" is certain rather than a stale pooled
 * connection, and no library logs a header.
 */
final class GuardedHttp implements Http, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(GuardedHttp.class);
  private static final int CONNECT_MILLIS = 10_000;
  private static final Http1Config LIMITS =
      Http1Config.custom()
          .setMaxLineLength(32 << 10)
          .setMaxHeaderCount(200)
          .setMaxEmptyLineCount(10)
          .build();

  private final AddressGuard guard;
  private final CurrentCall calls;
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, Threads.named("http-deadlines"));
  private final Set<Socket> open = ConcurrentHashMap.newKeySet();
  private final Cache<String, SSLContext> tlsContexts;

  GuardedHttp(AddressGuard guard, CurrentCall calls, Caches caches) {
    this.guard = guard;
    this.calls = calls;
    tlsContexts = caches.create(Duration.ofHours(1), 64);
    timer.setRemoveOnCancelPolicy(true);
  }

  @Override
  public HttpResponse send(HttpRequest request) {
    Duration limit = calls.get().within(request.timeout());
    long end = System.nanoTime() + limit.toNanos();
    Socket socket = connect(request, end);
    open.add(socket);
    Future<?> deadline =
        timer.schedule(() -> abort(socket), end - System.nanoTime(), TimeUnit.NANOSECONDS);
    boolean sent = false;
    try {
      Socket channel = isSecure(request.uri()) ? handshake(socket, request) : socket;
      sent = true;
      HttpResponse response = exchange(channel, request);
      LOG.debug("{}: {}", request, response.status());
      return response;
    } catch (IOException | HttpException e) {
      boolean late = System.nanoTime() - end >= 0;
      String why =
          late
              ? "no reply within " + CallScope.describe(limit)
              : "the reply was cut off or is not HTTP";
      throw (sent
              ? lostKind(request).error("%s: %s", request, why)
              : ErrorKind.UNAVAILABLE.error(
                  "%s: TLS failed: %s", request, late ? why : e.getMessage()))
          .withCause(e);
    } finally {
      deadline.cancel(false);
      abort(socket);
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
    open.forEach(this::abort);
    Threads.awaitEnd(timer, "the HTTP timer");
  }

  private Socket connect(HttpRequest request, long end) {
    String host = request.uri().getHost();
    String reason = "no time was left";
    for (InetAddress address :
        request.isOperatorAddress() ? AddressGuard.resolveUnchecked(host) : guard.resolve(host)) {
      long millis = TimeUnit.NANOSECONDS.toMillis(end - System.nanoTime());
      if (millis <= 0) {
        break;
      }
      Socket socket = new Socket(java.net.Proxy.NO_PROXY);
      try {
        socket.setTcpNoDelay(true);
        socket.connect(
            new InetSocketAddress(address, port(request.uri())),
            (int) Math.min(millis, CONNECT_MILLIS));
        return socket;
      } catch (IOException | IllegalArgumentException e) {
        abort(socket);
        reason = String.valueOf(e.getMessage());
      }
    }
    throw ErrorKind.UNAVAILABLE.error("%s: cannot connect: %s", request, reason);
  }

  private Socket handshake(Socket plain, HttpRequest request) throws IOException {
    SSLContext context =
        requireNonNull(
            tlsContexts.get(request.trustedCertificates().orElse(""), GuardedHttp::trusting));
    String host = request.uri().getHost().replaceAll("^\\[|]$", "");
    SSLSocket secure =
        (SSLSocket) context.getSocketFactory().createSocket(plain, host, port(request.uri()), true);
    SSLParameters parameters = secure.getSSLParameters();
    parameters.setEndpointIdentificationAlgorithm("HTTPS");
    secure.setSSLParameters(parameters);
    secure.startHandshake();
    return secure;
  }

  private static SSLContext trusting(String pem) {
    try {
      if (pem.isEmpty()) {
        return SSLContext.getDefault();
      }
      KeyStore anchors = KeyStore.getInstance(KeyStore.getDefaultType());
      anchors.load(null, null);
      for (Certificate certificate :
          CertificateFactory.getInstance("X.509")
              .generateCertificates(new ByteArrayInputStream(pem.getBytes(UTF_8)))) {
        anchors.setCertificateEntry("ca" + anchors.size(), certificate);
      }
      if (anchors.size() == 0) {
        throw new GeneralSecurityException("there is no certificate");
      }
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(anchors);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw ErrorKind.INVALID.error("the CA certificates are not valid PEM: %s", e.getMessage());
    }
  }

  // The caller closes the socket. Closing the reply or its stream here would drain it, which never
  // finishes if the server keeps sending.
  private static HttpResponse exchange(Socket socket, HttpRequest request)
      throws IOException, HttpException {
    DefaultBHttpClientConnection connection = new DefaultBHttpClientConnection(LIMITS);
    connection.bind(socket);
    ClassicHttpResponse reply =
        new HttpRequestExecutor().execute(message(request), connection, HttpCoreContext.create());
    HttpEntity entity = reply.getEntity();
    byte[] body = new byte[0];
    if (entity != null) {
      InputStream content = entity.getContent();
      body = content.readNBytes(request.maxReplyBytes());
      if (content.read() >= 0) {
        throw lostKind(request)
            .error(
                "%s: the reply is larger than %s", request, Sizes.format(request.maxReplyBytes()));
      }
    }
    Map<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (Header header : reply.getHeaders()) {
      headers.merge(header.getName(), header.getValue(), (first, next) -> first + "," + next);
    }
    return HttpResponse.of(reply.getCode(), headers, body);
  }

  private static ClassicHttpRequest message(HttpRequest request) {
    URI uri = URI.create(request.uri().toASCIIString());
    String path = uri.getRawPath().isEmpty() ? "/" : uri.getRawPath();
    String query = uri.getRawQuery() == null ? "" : "?" + uri.getRawQuery();
    ClassicHttpRequest message =
        new BasicClassicHttpRequest(request.method(), null, null, path + query);
    message.setHeader("User-Agent", "davit/" + Version.CURRENT);
    request.headers().forEach(message::setHeader);
    message.setHeader("Host", uri.getHost() + (uri.getPort() < 0 ? "" : ":" + uri.getPort()));
    message.setHeader("Connection", "close");
    message.removeHeaders("Transfer-Encoding");
    byte[] body = request.body();
    if (body.length > 0 || !isRead(request)) {
      message.setHeader("Content-Length", body.length);
      message.setEntity(new ByteArrayEntity(body, null));
    }
    return message;
  }

  private void abort(Socket socket) {
    open.remove(socket);
    try {
      socket.close();
    } catch (IOException e) {
      LOG.debug("a socket did not close", e);
    }
  }

  private static ErrorKind lostKind(HttpRequest request) {
    return isRead(request) ? ErrorKind.UNAVAILABLE : ErrorKind.OUTCOME_UNKNOWN;
  }

  private static boolean isRead(HttpRequest request) {
    return request.method().equals("GET") || request.method().equals("HEAD");
  }

  private static boolean isSecure(URI uri) {
    return "https".equalsIgnoreCase(uri.getScheme());
  }

  private static int port(URI uri) {
    return uri.getPort() >= 0 ? uri.getPort() : isSecure(uri) ? 443 : 80;
  }
}
