package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.host.Caches;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.api.host.HttpResponse;
import io.davit.core.internal.support.ProxySettings;
import io.davit.core.internal.support.Version;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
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
  private static final Http1Config LIMITS =
      Http1Config.custom()
          .setMaxLineLength(32 << 10)
          .setMaxHeaderCount(200)
          .setMaxEmptyLineCount(10)
          .build();

  private final HttpSockets sockets;
  private final CurrentCall calls;

  GuardedHttp(AddressGuard guard, ProxySettings proxies, CurrentCall calls, Caches caches) {
    sockets = new HttpSockets(guard, proxies, caches);
    this.calls = calls;
  }

  @Override
  public HttpResponse send(HttpRequest request) {
    Duration limit = calls.get().within(request.timeout());
    long end = System.nanoTime() + limit.toNanos();
    try (HttpSockets.Link link = sockets.open(request, end)) {
      HttpResponse response = exchange(link.socket(), request);
      LOG.debug("{}: {}", request, response.status());
      return response;
    } catch (IOException | HttpException e) {
      String why =
          System.nanoTime() - end >= 0
              ? "no reply within " + CallScope.describe(limit)
              : Thread.currentThread().isInterrupted()
                  ? HttpSockets.INTERRUPTED
                  : "the reply was cut off or is not HTTP";
      throw lostKind(request).error("%s: %s", request, why).withCause(e);
    }
  }

  @Override
  public void close() {
    sockets.close();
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

  private static ErrorKind lostKind(HttpRequest request) {
    return isRead(request) ? ErrorKind.UNAVAILABLE : ErrorKind.OUTCOME_UNKNOWN;
  }

  private static boolean isRead(HttpRequest request) {
    return request.method().equals("GET") || request.method().equals("HEAD");
  }
}
