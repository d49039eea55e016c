package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Resolves host names, and refuses addresses in the ranges that the operator has barred. */
public final class AddressGuard {
  /** Only literals: anything else would be looked up as a name. */
  private static final Pattern RANGE =
      Pattern.compile(
          "((?:(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)\\.){3}(?:25[0-5]|2[0-4]\\d|1?\\d?\\d)"
              + "|[0-9a-fA-F]*:[0-9a-fA-F:]*)(?:/(\\d{1,3}))?");

  private final List<Range> barred;

  private record Range(String text, InetAddress base, int prefixBits) {
    boolean contains(InetAddress address) {
      byte[] ours = base.getAddress();
      byte[] theirs = address.getAddress();
      BigInteger difference = new BigInteger(1, ours).xor(new BigInteger(1, theirs));
      return ours.length == theirs.length && difference.bitLength() <= ours.length * 8 - prefixBits;
    }
  }

  public AddressGuard(List<String> ranges) {
    barred = ranges.stream().map(AddressGuard::parse).toList();
  }

  /** Returns the addresses to connect to. The caller must use these, and not resolve again. */
  public InetAddress[] resolve(String host) {
    InetAddress[] addresses = resolveUnchecked(host);
    for (InetAddress address : addresses) {
      for (Range range : barred) {
        if (range.contains(destination(address))) {
          throw ErrorKind.DENIED.error("%s is in the barred range %s", host, range.text);
        }
      }
    }
    return addresses;
  }

  static InetAddress[] resolveUnchecked(String host) {
    try {
      return InetAddress.getAllByName(host);
    } catch (UnknownHostException e) {
      throw ErrorKind.UNAVAILABLE.error("the host name %s does not resolve", host);
    }
  }

  // A connection to 0.0.0.0 or :: arrives at this machine.
  private static InetAddress destination(InetAddress address) {
    if (!address.isAnyLocalAddress()) {
      return address;
    }
    return resolveUnchecked(address.getAddress().length == 4 ? "127.0.0.1" : "::1")[0];
  }

  /** Fails if the text is not a range. */
  public static void check(String range) {
    Range unused = parse(range);
  }

  private static Range parse(String text) {
    Matcher parts = RANGE.matcher(text);
    try {
      if (parts.matches()) {
        InetAddress base = InetAddress.getAllByName(parts.group(1))[0];
        int size = base.getAddress().length * 8;
        int bits = parts.group(2) == null ? size : Integer.parseInt(parts.group(2));
        if (bits <= size) {
          return new Range(text, base, bits);
        }
      }
    } catch (UnknownHostException e) {
      throw notARange(text).withCause(e);
    }
    throw notARange(text);
  }

  private static StorageException notARange(String text) {
    return ErrorKind.INVALID.error("\"%s\" is not an address range like 127.0.0.0/8", text);
  }
}
