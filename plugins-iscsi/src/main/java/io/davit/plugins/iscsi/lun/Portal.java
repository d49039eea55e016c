package io.davit.plugins.iscsi.lun;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where a target listens. The host has no brackets, as in sysfs. */
public record Portal(String host, int port) {
  public static final int DEFAULT_PORT = 3260;

  private static final int MAX_LENGTH = 260;
  private static final Pattern FORM =
      Pattern.compile(
          "(?:\\[([0-9a-f.]*:[0-9a-f:.]+(?:%[-_.a-z0-9]+)?)]|([a-z0-9][-_.a-z0-9]*))(?::(\\d{1,5}))?",
          Pattern.CASE_INSENSITIVE);
  private static final Pattern IPV4 =
      Pattern.compile("(?:(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)(?:\\.(?!$)|$)){4}");

  /** Reads {@code HOST}, {@code HOST:PORT}, {@code [IPV6]} or {@code [IPV6]:PORT}. */
  public static Portal parse(String text) {
    Matcher parts = FORM.matcher(text);
    if (text.length() > MAX_LENGTH || !parts.matches()) {
      throw malformed(text);
    }
    String host = parts.group(1) != null ? parts.group(1) : parts.group(2);
    int port = parts.group(3) == null ? DEFAULT_PORT : Integer.parseInt(parts.group(3));
    Portal portal = new Portal(host, port);
    boolean badIpv4 = host.matches("[0-9.]+") && !IPV4.matcher(host).matches();
    if (port < 1 || port > 65535 || badIpv4 || (portal.isIpv6() && portal.addresses().isEmpty())) {
      throw malformed(text);
    }
    return portal;
  }

  /** Reads a comma-separated list, and drops repeats. */
  public static List<Portal> parseList(String text) {
    return Arrays.stream(text.split(","))
        .map(String::strip)
        .filter(entry -> !entry.isEmpty())
        .map(Portal::parse)
        .distinct()
        .toList();
  }

  public static String join(List<Portal> portals) {
    return String.join(",", portals.stream().map(Portal::toString).toList());
  }

  public boolean isIpv6() {
    return host.contains(":");
  }

  /** Compares as iscsiadm does, to which a name and its address are one portal. */
  public boolean isSameAs(Portal other) {
    return port == other.port
        && (host.equalsIgnoreCase(other.host)
            || !Collections.disjoint(addresses(), other.addresses()));
  }

  @Override
  public String toString() {
    return (isIpv6() ? "[" + host + "]" : host) + ":" + port;
  }

  private List<InetAddress> addresses() {
    try {
      // Brackets keep a malformed address from being looked up as a name.
      return List.of(InetAddress.getAllByName(isIpv6() ? "[" + host.split("%", 2)[0] + "]" : host));
    } catch (UnknownHostException e) {
      return List.of();
    }
  }

  private static StorageException malformed(String text) {
    return ErrorKind.INVALID.error(
        "\"%.80s\" is not a portal: write HOST, HOST:PORT, [IPV6] or [IPV6]:PORT", text);
  }
}
