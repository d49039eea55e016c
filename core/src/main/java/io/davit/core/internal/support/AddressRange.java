package io.davit.core.internal.support;

import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** IP addresses in CIDR notation, or a single one. Parsing never looks a name up. */
public record AddressRange(String text, InetAddress base, int prefixBits) {
  private static final String OCTET = "(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)";
  private static final String IPV4 = "(?:" + OCTET + "\\.){3}" + OCTET;
  private static final Pattern LITERAL =
      Pattern.compile(IPV4 + "|[0-9a-fA-F]*:[0-9a-fA-F:]*(?:" + IPV4 + ")?");
  private static final Pattern RANGE = Pattern.compile("([^/]+)(?:/(\\d{1,3}))?");

  public static Optional<AddressRange> parse(String text) {
    Matcher parts = RANGE.matcher(text);
    if (!parts.matches()) {
      return Optional.empty();
    }
    return literal(parts.group(1))
        .flatMap(
            base -> {
              int size = base.getAddress().length * 8;
              int bits = parts.group(2) == null ? size : Integer.parseInt(parts.group(2));
              return bits <= size
                  ? Optional.of(new AddressRange(text, base, bits))
                  : Optional.empty();
            });
  }

  /** Returns the address that a host spells out, with or without brackets; empty for a name. */
  public static Optional<InetAddress> literal(String host) {
    String bare = withoutBrackets(host);
    try {
      return LITERAL.matcher(bare).matches()
          ? Optional.of(InetAddress.getAllByName(bare)[0])
          : Optional.empty();
    } catch (UnknownHostException e) {
      return Optional.empty();
    }
  }

  /** Returns a URL's host without the brackets that an IPv6 address has there. */
  public static String withoutBrackets(String host) {
    return host.replaceAll("^\\[(.*)]$", "$1");
  }

  public boolean contains(InetAddress address) {
    byte[] ours = base.getAddress();
    byte[] theirs = address.getAddress();
    BigInteger difference = new BigInteger(1, ours).xor(new BigInteger(1, theirs));
    return ours.length == theirs.length && difference.bitLength() <= ours.length * 8 - prefixBits;
  }
}
