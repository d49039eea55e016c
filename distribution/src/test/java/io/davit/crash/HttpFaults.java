package io.davit.crash;

import static io.davit.crash.ServiceTaps.after;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.api.host.HttpResponse;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.time.Duration;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** The ways in which a request goes wrong. Those of the wire reach the runtime's real client. */
final class HttpFaults {
  private static final Duration SHORT_WAIT = Duration.ofMillis(50);

  /** What a broken server does once it has read a request. */
  private interface Misconduct {
    void serve(Socket client) throws IOException;
  }

  private HttpFaults() {}

  /**
   * Describes one request.
   *
   * @param backEnd sends it to where it belongs
   * @param plain the runtime's own client
   */
  static Effect<HttpResponse> effect(HttpRequest request, Http backEnd, Http plain) {
    Supplier<HttpResponse> work = () -> backEnd.send(request);
    Supplier<HttpResponse> lost =
        after(work, () -> divert(request, plain, request.timeout(), Socket::close));
    Map<Fault, Supplier<HttpResponse>> failures = new EnumMap<>(Fault.class);
    failures.put(Fault.LOST_ANSWER, lost);
    failures.put(Fault.OUTAGE, lost);
    failures.put(Fault.TIME_OUT, () -> divert(request, plain, SHORT_WAIT, HttpFaults::keepSilent));
    failures.put(
        Fault.ENDLESS,
        after(work, () -> divert(request, plain, request.timeout(), HttpFaults::flood)));
    failures.put(Fault.ERROR, () -> page(500, "Internal Server Error"));
    failures.put(Fault.ERROR_AFTER_WORK, after(work, () -> page(504, "Gateway Timeout")));
    failures.put(Fault.THROTTLED, () -> page(429, "Too Many Requests"));
    failures.put(Fault.WRONG_SERVER, () -> page(404, "Not Found"));
    failures.put(
        Fault.GARBAGE, () -> withBody(work.get(), body -> ServiceTaps.NOISE.getBytes(UTF_8)));
    failures.put(
        Fault.CUT_SHORT,
        () -> withBody(work.get(), body -> Arrays.copyOf(body, Math.max(0, body.length - 3))));
    failures.put(
        Fault.ECHO,
        () ->
            page(400, request.uri() + " " + request.headers() + new String(request.body(), UTF_8)));
    return new Effect<>(request.method() + " " + request.uri().getPath(), work, failures);
  }

  private static HttpResponse page(int status, String text) {
    return HttpResponse.of(
        status, Map.of("Content-Type", "text/html"), ("<h1>" + text + "</h1>").getBytes(UTF_8));
  }

  private static HttpResponse withBody(HttpResponse reply, UnaryOperator<byte[]> change) {
    return HttpResponse.of(reply.status(), reply.headers(), change.apply(reply.body()));
  }

  /** Sends a request like this one to a broken server on loopback. */
  private static HttpResponse divert(
      HttpRequest request, Http client, Duration timeout, Misconduct misconduct) {
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Thread serving = new Thread(() -> serveOne(server, misconduct), "broken-server");
      serving.setDaemon(true);
      serving.start();
      URI address = URI.create("http://127.0.0.1:" + server.getLocalPort() + "/");
      return client.send(
          HttpRequest.builder(request.method(), address)
              .timeout(timeout)
              .maxReplyBytes(request.maxReplyBytes())
              .build());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void serveOne(ServerSocket server, Misconduct misconduct) {
    try (Socket client = server.accept()) {
      if (client.getInputStream().read(new byte[4096]) > 0) {
        misconduct.serve(client);
      }
    } catch (IOException e) {
      // The client has given up, which is how each of these ends.
    }
  }

  private static void keepSilent(Socket client) throws IOException {
    client.getInputStream().transferTo(OutputStream.nullOutputStream());
  }

  private static void flood(Socket client) throws IOException {
    client.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(UTF_8));
    byte[] chunk = new byte[1 << 16];
    while (!client.isClosed()) {
      client.getOutputStream().write(chunk);
    }
  }
}
