package io.davit.api.host;

import io.davit.api.ErrorKind;
import java.net.URI;
import java.time.Duration;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A request for {@link Http}. */
public final class HttpRequest {
  private final String method;
  private final URI uri;
  private final Map<String, String> headers;
  private final byte[] body;
  private final Duration timeout;
  private final int maxReplyBytes;
  private final @Nullable String trustedCertificates;
  private final boolean operatorAddress;
  private final boolean proxyAllowed;

  private HttpRequest(Builder builder) {
    method = builder.method;
    uri = builder.uri;
    headers = Collections.unmodifiableMap(new TreeMap<>(builder.headers));
    body = builder.body;
    timeout = builder.timeout;
    maxReplyBytes = builder.maxReplyBytes;
    trustedCertificates = builder.trustedCertificates;
    operatorAddress = builder.operatorAddress;
    proxyAllowed = builder.proxyAllowed;
  }

  public static Builder builder(String method, URI uri) {
    return new Builder(method, uri);
  }

  public String method() {
    return method;
  }

  public URI uri() {
    return uri;
  }

  /** Returns the headers, whose names ignore case. */
  public Map<String, String> headers() {
    return headers;
  }

  public byte[] body() {
    return body.clone();
  }

  public Duration timeout() {
    return timeout;
  }

  public int maxReplyBytes() {
    return maxReplyBytes;
  }

  public Optional<String> trustedCertificates() {
    return Optional.ofNullable(trustedCertificates);
  }

  public boolean isOperatorAddress() {
    return operatorAddress;
  }

  public boolean isProxyAllowed() {
    return proxyAllowed;
  }

  /** Leaves out the user and the query, which may hold credentials. */
  @Override
  public String toString() {
    String port = uri.getPort() < 0 ? "" : ":" + uri.getPort();
    return method + " " + uri.getScheme() + "://" + uri.getHost() + port + uri.getRawPath();
  }

  /** Builds an {@link HttpRequest}. */
  public static final class Builder {
    private final String method;
    private final URI uri;
    private final SortedMap<String, String> headers = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    private byte[] body = new byte[0];
    private Duration timeout = Duration.ofSeconds(30);
    private int maxReplyBytes = 8 << 20;
    private @Nullable String trustedCertificates;
    private boolean operatorAddress;
    private boolean proxyAllowed;

    private Builder(String method, URI uri) {
      if (uri.getHost() == null || !String.valueOf(uri.getScheme()).matches("(?i)https?")) {
        throw ErrorKind.INVALID.error("a URL must start with http://HOST or https://HOST");
      }
      this.method = method;
      this.uri = uri;
    }

    public Builder header(String name, String value) {
      if ((name + value).chars().anyMatch(c -> c == '\r' || c == '\n')) {
        throw ErrorKind.INVALID.error(
            "the header %s holds a line break; if its value is from a Secret, look for one at its end",
            name.strip());
      }
      headers.put(name, value);
      return this;
    }

    public Builder body(byte[] bytes) {
      body = bytes.clone();
      return this;
    }

    /** Limits the whole exchange; the default is 30 seconds. */
    public Builder timeout(Duration limit) {
      timeout = limit;
      return this;
    }

    /** Limits the reply's body; the default is 8 MiB. */
    public Builder maxReplyBytes(int limit) {
      maxReplyBytes = limit;
      return this;
    }

    /** Trusts these PEM certificates instead of the JDK's. */
    public Builder trustedCertificates(String pem) {
      trustedCertificates = pem;
      return this;
    }

    /**
     * Exempts the request from the barred ranges. Use it only for an address that comes from the
     * plugin's code or this process's own settings, never from a class, volume or Secret.
     */
    public Builder operatorAddress() {
      operatorAddress = true;
      return this;
    }

    /**
     * Sends an https request through the proxy that {@code HTTPS_PROXY} names, unless {@code
     * NO_PROXY} lists its host. Use it for a service on the internet. Other requests are direct,
     * and so is all plain http, which a proxy could read.
     */
    public Builder allowProxy() {
      proxyAllowed = true;
      return this;
    }

    public HttpRequest build() {
      return new HttpRequest(this);
    }
  }
}
