package io.davit.core.internal.host;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.davit.api.ErrorKind;
import io.davit.core.internal.support.ProxySettings.Proxy;
import io.davit.core.internal.support.Version;
import java.io.IOException;
import java.io.InputStream;
import java.net.Socket;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Asks an HTTP proxy for a tunnel, through which it sees only TLS. */
final class ProxyTunnel {
  private static final int MOST_HEAD_BYTES = 32 << 10;
  private static final Pattern STATUS_LINE = Pattern.compile("HTTP/1\\.[01] (\\d{3})");

  private ProxyTunnel() {}

  /** Errors never quote the reply, which may repeat the login. */
  static void open(Socket socket, Proxy proxy, String host, int port) throws IOException {
    String login =
        proxy
            .login()
            .map(known -> "Proxy-Authorization: " + known.basicAuthorization().reveal() + "\r\n")
            .orElse("");
    String head =
        "CONNECT %1$s HTTP/1.1\r\nHost: %1$s\r\nUser-Agent: davit/%2$s\r\n%3$s\r\n"
            .formatted(host + ":" + port, Version.CURRENT, login);
    socket.getOutputStream().write(head.getBytes(ISO_8859_1));
    int status = status(socket.getInputStream());
    if (status == 407) {
      throw ErrorKind.DENIED.error(
          "it wants a valid login (407): write %s as http://USER:PASSWORD@HOST:PORT",
          proxy.origin());
    }
    if (status / 100 != 2) {
      throw (status == 403 ? ErrorKind.DENIED : ErrorKind.UNAVAILABLE)
          .error("it answered %d: let it reach %s, or add that host to NO_PROXY", status, host);
    }
  }

  /** Reads byte by byte, since what follows the head belongs to TLS. */
  private static int status(InputStream reply) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.length() < MOST_HEAD_BYTES) {
      int next = reply.read();
      if (next < 0) {
        break;
      }
      if (next == '\n' && head.length() > 0 && head.charAt(head.length() - 1) == '\n') {
        Matcher line = STATUS_LINE.matcher(head);
        if (line.lookingAt()) {
          return Integer.parseInt(line.group(1));
        }
        break;
      }
      if (next != '\r') {
        head.append((char) next);
      }
    }
    throw ErrorKind.UNAVAILABLE.error("its reply was cut off or is not HTTP");
  }
}
