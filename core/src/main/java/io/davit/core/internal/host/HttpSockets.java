package io.davit.core.internal.host;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Caches;
import io.davit.api.host.HttpRequest;
import io.davit.core.internal.support.AddressRange;
import io.davit.core.internal.support.ProxySettings;
import io.davit.core.internal.support.ProxySettings.Proxy;
import io.davit.core.internal.support.Threads;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens the socket for a request, directly or through a proxy, and closes it at the request's
 * deadline. Nothing of the request has been sent when it fails.
 */
final class HttpSockets implements AutoCloseable {
  static final String INTERRUPTED = "the call was interrupted";

  private static final Logger LOG = LoggerFactory.getLogger(HttpSockets.class);
  private static final int CONNECT_MILLIS = 10_000;

  /** A host such as {@code 0x7f.1}, which a proxy may read as an address that was not checked. */
  private static final Pattern NUMERIC = Pattern.compile("(?i)(.*\\.)?(\\d+|0x\\p{XDigit}*)\\.?");

  private static final List<AddressRange> IN_HOUSE =
      Stream.of(
              "127.0.0.0/8",
              "10.0.0.0/8",
              "172.16.0.0/12",
              "192.168.0.0/16",
              "100.64.0.0/10",
              "::1",
              "fc00::/7")
          .map(range -> AddressRange.parse(range).orElseThrow())
          .toList();

  private final AddressGuard guard;
  private final ProxySettings proxies;
  private final TlsClient tls;
  private final ScheduledThreadPoolExecutor timer =
      new ScheduledThreadPoolExecutor(1, Threads.named("http-deadlines"));
  private final Set<Socket> open = ConcurrentHashMap.newKeySet();

  /** In-house servers that the proxy has lately failed to reach, and that answered directly. */
  private final Cache<String, Boolean> reachedDirectly;

  /** A connection, with the layers that have been put on it. */
  final class Link implements AutoCloseable {
    private final Socket plain;
    private final Future<?> deadline;
    private Socket top;

    private Link(Socket plain, long end) {
      this.plain = plain;
      top = plain;
      open.add(plain);
      deadline = timer.schedule(() -> abort(plain), end - System.nanoTime(), NANOSECONDS);
    }

    Socket socket() {
      return top;
    }

    @Override
    public void close() {
      deadline.cancel(false);
      abort(plain);
    }
  }

  HttpSockets(AddressGuard guard, ProxySettings proxies, Caches caches) {
    this.guard = guard;
    this.proxies = proxies;
    tls = new TlsClient(caches);
    reachedDirectly = caches.create(Duration.ofMinutes(5), 1000);
    timer.setRemoveOnCancelPolicy(true);
  }

  /** Opens a link that lasts until {@code end}, by {@link System#nanoTime}. */
  Link open(HttpRequest request, long end) {
    String host = request.uri().getHost();
    List<InetAddress> addresses = guard.lookUp(host);
    if (!request.isOperatorAddress()) {
      guard.refuseBarred(host, addresses);
    }
    String server = host + ":" + port(request.uri());
    if (!mayUseProxy(request) || reachedDirectly.getIfPresent(server) != null) {
      return direct(request, addresses, end, server);
    }
    Optional<Link> tunnel;
    try {
      tunnel = proxies.proxyFor(request.uri()).map(proxy -> through(proxy, request, end));
    } catch (StorageException failure) {
      // A proxy that is injected into every pod is often not meant for a private endpoint.
      if (addresses.isEmpty() || !addresses.stream().allMatch(HttpSockets::isInHouse)) {
        throw failure;
      }
      return instead(failure, request, addresses, end, server);
    }
    return tunnel.orElseGet(() -> direct(request, addresses, end, server));
  }

  @Override
  public void close() {
    timer.shutdownNow();
    open.forEach(this::abort);
    Threads.awaitEnd(timer, "the HTTP timer");
  }

  private Link instead(
      StorageException ofProxy,
      HttpRequest request,
      List<InetAddress> addresses,
      long end,
      String server) {
    Link link;
    try {
      link = direct(request, addresses, end, server);
    } catch (StorageException e) {
      throw e.kind() == ErrorKind.UNAVAILABLE
          ? ofProxy.withDetail("directly: " + e.getMessage())
          : e;
    }
    reachedDirectly.put(server, true);
    LOG.warn("{}; connected directly, since it has a private address", ofProxy.getMessage());
    return link;
  }

  private Link direct(HttpRequest request, List<InetAddress> addresses, long end, String server) {
    if (addresses.isEmpty()) {
      reachedDirectly.invalidate(server);
      throw AddressGuard.unresolved(request.uri().getHost());
    }
    try {
      Link link = connect(addresses, port(request.uri()), end);
      return isSecure(request.uri()) ? secured(link, request, end) : link;
    } catch (StorageException e) {
      reachedDirectly.invalidate(server);
      throw e.in(request.toString());
    }
  }

  /** The proxy is given the host's name, which its rules go by and which only it may resolve. */
  private Link through(Proxy proxy, HttpRequest request, long end) {
    try {
      if (!proxy.scheme().startsWith("http")) {
        throw ErrorKind.UNAVAILABLE.error("Davit supports only http and https proxies");
      }
      List<InetAddress> addresses = guard.lookUp(proxy.host());
      if (addresses.isEmpty()) {
        throw AddressGuard.unresolved(proxy.host());
      }
      Link link = connect(addresses, proxy.port(), end);
      layer(link, end, "no tunnel", socket -> tunnel(socket, proxy, request.uri()));
      return secured(link, request, end);
    } catch (StorageException e) {
      throw e.in(request + " through " + proxy);
    }
  }

  private Socket tunnel(Socket plain, Proxy proxy, URI uri) throws IOException {
    // Shorter than the request's limit, so that time is left for a direct connection.
    plain.setSoTimeout(CONNECT_MILLIS);
    Socket socket =
        proxy.scheme().equals("https")
            ? tls.handshake(plain, proxy.host(), proxy.port(), Optional.empty())
            : plain;
    ProxyTunnel.open(socket, proxy, uri.getHost(), port(uri));
    plain.setSoTimeout(0);
    return socket;
  }

  private Link secured(Link link, HttpRequest request, long end) {
    URI uri = request.uri();
    layer(
        link,
        end,
        "TLS failed",
        socket -> tls.handshake(socket, uri.getHost(), port(uri), request.trustedCertificates()));
    return link;
  }

  private interface Layer {
    Socket over(Socket below) throws IOException;
  }

  /** Puts a layer on a link, or else closes the link. */
  private static void layer(Link link, long end, String failure, Layer layer) {
    try {
      link.top = layer.over(link.top);
    } catch (IOException e) {
      link.close();
      boolean late = System.nanoTime() - end >= 0;
      throw ErrorKind.UNAVAILABLE
          .error("%s: %s", failure, late ? "no reply in time" : describe(e))
          .withCause(e);
    } catch (RuntimeException e) {
      link.close();
      throw e;
    }
  }

  private Link connect(List<InetAddress> addresses, int port, long end) {
    String reason = "no time was left";
    for (InetAddress address : addresses) {
      long millis = NANOSECONDS.toMillis(end - System.nanoTime());
      if (millis <= 0) {
        break;
      }
      Socket socket = newSocket();
      try {
        socket.setTcpNoDelay(true);
        socket.connect(
            new InetSocketAddress(address, port), (int) Math.min(millis, CONNECT_MILLIS));
        return new Link(socket, end);
      } catch (IOException | IllegalArgumentException e) {
        abort(socket);
        reason = describe(e);
      }
    }
    throw ErrorKind.UNAVAILABLE.error("cannot connect: %s", reason);
  }

  /** Unlike a plain socket, a channel's closes when the thread that waits on it is interrupted. */
  private static Socket newSocket() {
    try {
      return SocketChannel.open().socket();
    } catch (IOException e) {
      throw ErrorKind.UNAVAILABLE.error("cannot open a socket: %s", describe(e)).withCause(e);
    }
  }

  private static String describe(Exception e) {
    return e instanceof ClosedChannelException ? INTERRUPTED : String.valueOf(e.getMessage());
  }

  private void abort(Socket socket) {
    open.remove(socket);
    try {
      socket.close();
    } catch (IOException e) {
      LOG.debug("a socket did not close", e);
    }
  }

  private static boolean mayUseProxy(HttpRequest request) {
    String host = request.uri().getHost();
    boolean ambiguous =
        NUMERIC.matcher(host).matches()
            && AddressRange.literal(host)
                .filter(address -> address.getHostAddress().equals(host))
                .isEmpty();
    return request.isProxyAllowed() && isSecure(request.uri()) && !ambiguous;
  }

  private static boolean isInHouse(InetAddress address) {
    return IN_HOUSE.stream().anyMatch(range -> range.contains(address));
  }

  private static boolean isSecure(URI uri) {
    return "https".equalsIgnoreCase(uri.getScheme());
  }

  private static int port(URI uri) {
    return uri.getPort() >= 0 ? uri.getPort() : isSecure(uri) ? 443 : 80;
  }
}
