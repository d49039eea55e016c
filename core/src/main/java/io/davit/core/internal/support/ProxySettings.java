package io.davit.core.internal.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.StorageException;
import java.net.InetAddress;
import java.net.URI;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Says which proxy serves a URI. It reads {@code HTTPS_PROXY}, {@code HTTP_PROXY} and {@code
 * NO_PROXY} by the rules of Go's {@code httpproxy}, since a cluster's values are written for Go
 * programs. It looks no name up, so a range in {@code NO_PROXY} matches only literal addresses.
 */
public final class ProxySettings {
  private static final Pattern PROXY_URL =
      Pattern.compile(
          "(?:(?<scheme>[A-Za-z0-9]+)://)?(?:(?<login>.*)@)?"
              + "(?<host>\\[[0-9A-Fa-f:.]+]|[\\w.-]+)(?::(?<port>\\d{1,5}))?(?:/[^@]*)?");
  private static final Pattern WITH_PORT = Pattern.compile("(\\[.*]|[^:]*):(\\d{1,5})");
  private static final Map<String, Integer> DEFAULT_PORTS =
      Map.of("http", 80, "https", 443, "socks5", 1080, "socks5h", 1080);

  private final Map<String, String> environment;
  private final List<Exemption> exemptions;

  /**
   * A proxy server.
   *
   * @param origin the environment variable or field that names it, for messages
   * @param scheme {@code http}, {@code https}, {@code socks5} or {@code socks5h}
   * @param host a name or an address; an IPv6 address is in brackets
   */
  public record Proxy(String origin, String scheme, String host, int port, Optional<Login> login) {
    /** Returns the URL without the login. */
    public String url() {
      return scheme + "://" + host + ":" + port;
    }

    @Override
    public String toString() {
      return "the proxy " + url() + " (" + origin + ")";
    }
  }

  /** The user and password in a proxy's URL, with their percent escapes decoded. */
  public record Login(Secret user, Secret password) {
    /** Returns the value for a {@code Proxy-Authorization} header. */
    public Secret basicAuthorization() {
      byte[] pair = (user.reveal() + ":" + password.reveal()).getBytes(UTF_8);
      return Secret.of("Basic " + Base64.getEncoder().encodeToString(pair));
    }
  }

  /** One entry of {@code NO_PROXY}. */
  private interface Exemption {
    boolean covers(String host, int port);
  }

  private ProxySettings(Map<String, String> environment) {
    this.environment = Map.copyOf(environment);
    exemptions =
        Arrays.stream(variable("NO_PROXY").map(environment::get).orElse("").split(","))
            .map(entry -> entry.strip().toLowerCase(Locale.ROOT))
            .filter(entry -> !entry.isEmpty())
            .map(ProxySettings::exemption)
            .toList();
  }

  public static ProxySettings fromEnvironment() {
    return of(System.getenv());
  }

  public static ProxySettings of(Map<String, String> environment) {
    return new ProxySettings(environment);
  }

  /**
   * Returns the proxy for an http or https URI, or empty to connect directly. {@code localhost} and
   * loopback addresses are always direct.
   *
   * @throws StorageException {@link ErrorKind#INVALID} if the variable that applies is not a URL
   */
  public Optional<Proxy> proxyFor(URI uri) {
    String scheme = String.valueOf(uri.getScheme()).toLowerCase(Locale.ROOT);
    if (uri.getHost() == null || !scheme.matches("https?")) {
      return Optional.empty();
    }
    String host = uri.getHost().toLowerCase(Locale.ROOT);
    int port = uri.getPort() >= 0 ? uri.getPort() : DEFAULT_PORTS.getOrDefault(scheme, 0);
    if (host.equals("localhost")
        || AddressRange.literal(host).filter(InetAddress::isLoopbackAddress).isPresent()
        || exemptions.stream().anyMatch(exemption -> exemption.covers(host, port))) {
      return Optional.empty();
    }
    return variable(scheme.toUpperCase(Locale.ROOT) + "_PROXY").map(this::proxyIn);
  }

  /** Returns the spelling of a variable that has a value, upper case first. */
  private Optional<String> variable(String name) {
    return Stream.of(name, name.toLowerCase(Locale.ROOT))
        .filter(spelling -> !environment.getOrDefault(spelling, "").isBlank())
        .findFirst();
  }

  private Proxy proxyIn(String variable) {
    return parse(variable, environment.getOrDefault(variable, ""))
        .orElseThrow(() -> notAUrl(variable));
  }

  /** Reads a proxy's URL; empty if it is none. The origin says where it stands, for messages. */
  public static Optional<Proxy> parse(String origin, String text) {
    Matcher url = PROXY_URL.matcher(text.strip());
    if (!url.matches()) {
      return Optional.empty();
    }
    String scheme =
        Optional.ofNullable(url.group("scheme")).orElse("http").toLowerCase(Locale.ROOT);
    Integer defaultPort = DEFAULT_PORTS.get(scheme);
    if (defaultPort == null) {
      return Optional.empty();
    }
    int port = url.group("port") == null ? defaultPort : Integer.parseInt(url.group("port"));
    if (port < 1 || port > 65_535) {
      return Optional.empty();
    }
    try {
      Optional<Login> login = Optional.ofNullable(url.group("login")).map(ProxySettings::login);
      return Optional.of(new Proxy(origin, scheme, url.group("host"), port, login));
    } catch (IllegalArgumentException quotesThePassword) {
      return Optional.empty();
    }
  }

  // The value is left out, since it may hold a password.
  private static StorageException notAUrl(String variable) {
    return ErrorKind.INVALID.error(
        "the environment variable %s is not a URL like http://HOST:PORT or"
            + " http://USER:PASSWORD@HOST:PORT, with any %% in the password written as %%25",
        variable);
  }

  private static Login login(String text) {
    String[] parts = text.split(":", 2);
    return new Login(decode(parts[0]), decode(parts.length > 1 ? parts[1] : ""));
  }

  // URLDecoder reads forms, where a plus stands for a space.
  private static Secret decode(String text) {
    return Secret.of(URLDecoder.decode(text.replace("+", "%2B"), UTF_8));
  }

  private static Exemption exemption(String entry) {
    if (entry.equals("*")) {
      return (host, port) -> true;
    }
    Matcher withPort = WITH_PORT.matcher(entry);
    if (withPort.matches()) {
      Exemption anyPort = hostExemption(withPort.group(1));
      int only = Integer.parseInt(withPort.group(2));
      return (host, port) -> port == only && anyPort.covers(host, port);
    }
    return hostExemption(entry);
  }

  private static Exemption hostExemption(String entry) {
    Optional<AddressRange> range = AddressRange.parse(entry);
    if (range.isPresent()) {
      return (host, port) -> AddressRange.literal(host).filter(range.get()::contains).isPresent();
    }
    String domain = entry.startsWith("*.") ? entry.substring(1) : entry;
    String suffix = domain.startsWith(".") ? domain : "." + domain;
    return (host, port) ->
        AddressRange.literal(host).isEmpty() && (host.equals(domain) || host.endsWith(suffix));
  }
}
