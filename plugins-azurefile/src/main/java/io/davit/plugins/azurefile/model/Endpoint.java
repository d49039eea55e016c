package io.davit.plugins.azurefile.model;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Optional;

/**
 * The one server that a client may talk to.
 *
 * @param origin the scheme, host and port
 * @param certificates those to trust in place of the JDK's, as PEM
 * @param operatorAddress whether it comes from this process's own settings
 */
public record Endpoint(URI origin, Optional<String> certificates, boolean operatorAddress) {
  /**
   * Reads an address to which credentials will go. It never quotes the text, which may hold one.
   */
  public static URI httpsOrigin(String text) {
    return origin(text, "https");
  }

  /** Reads {@code SCHEME://HOST[:PORT]}, for the schemes that a pattern matches. */
  public static URI origin(String text, String schemes) {
    String bare = text.strip().replaceFirst("/$", "");
    try {
      URI uri = new URI(bare);
      if (bare.matches("(" + schemes + ")://[^/?#@]+")
          && uri.getHost() != null
          && uri.getPort() <= 65_535) {
        return uri;
      }
    } catch (URISyntaxException e) {
      throw notAnOrigin();
    }
    throw notAnOrigin();
  }

  private static StorageException notAnOrigin() {
    return ErrorKind.INVALID.error("write the address as https://HOST or https://HOST:PORT");
  }

  public boolean serves(URI uri) {
    return origin.getScheme().equalsIgnoreCase(uri.getScheme())
        && origin.getHost().equalsIgnoreCase(uri.getHost())
        && port(origin) == port(uri);
  }

  private static int port(URI uri) {
    return uri.getPort() < 0 && "https".equalsIgnoreCase(uri.getScheme()) ? 443 : uri.getPort();
  }
}
