package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.core.internal.support.AddressRange;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;

/** Resolves host names, and refuses addresses in the ranges that the operator has barred. */
public final class AddressGuard {
  private final List<AddressRange> barred;

  public AddressGuard(List<String> ranges) {
    barred = ranges.stream().map(AddressGuard::parse).toList();
  }

  /** Returns the addresses to connect to. The caller must use these, and not resolve again. */
  public InetAddress[] resolve(String host) {
    InetAddress[] addresses = resolveUnchecked(host);
    for (InetAddress address : addresses) {
      for (AddressRange range : barred) {
        if (range.contains(destination(address))) {
          throw ErrorKind.DENIED.error("%s is in the barred range %s", host, range.text());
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
    AddressRange unused = parse(range);
  }

  private static AddressRange parse(String text) {
    return AddressRange.parse(text)
        .orElseThrow(
            () -> ErrorKind.INVALID.error("\"%s\" is not an address range like 127.0.0.0/8", text));
  }
}
