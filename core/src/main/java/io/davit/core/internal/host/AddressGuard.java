package io.davit.core.internal.host;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.internal.support.AddressRange;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;

/** Resolves host names, and refuses addresses in the ranges that the operator has barred. */
public final class AddressGuard {
  private final List<AddressRange> barred;
  private final Resolver resolver;

  /** Looks a host up. Tests bring their own, so that they ask no name server. */
  interface Resolver {
    InetAddress[] addressesOf(String host) throws UnknownHostException;
  }

  public AddressGuard(List<String> ranges) {
    this(ranges, InetAddress::getAllByName);
  }

  AddressGuard(List<String> ranges, Resolver resolver) {
    barred = ranges.stream().map(AddressGuard::parse).toList();
    this.resolver = resolver;
  }

  /** Returns the addresses to connect to. The caller must use these, and not resolve again. */
  public InetAddress[] resolve(String host) {
    List<InetAddress> addresses = lookUp(host);
    if (addresses.isEmpty()) {
      throw unresolved(host);
    }
    refuseBarred(host, addresses);
    return addresses.toArray(InetAddress[]::new);
  }

  /** Returns a host's addresses unchecked; none if its name does not resolve. */
  List<InetAddress> lookUp(String host) {
    try {
      return List.of(resolver.addressesOf(host));
    } catch (UnknownHostException e) {
      return List.of();
    }
  }

  void refuseBarred(String host, List<InetAddress> addresses) {
    for (InetAddress address : addresses) {
      for (AddressRange range : barred) {
        if (range.contains(destination(address))) {
          throw ErrorKind.DENIED.error("%s is in the barred range %s", host, range.text());
        }
      }
    }
  }

  static StorageException unresolved(String host) {
    return ErrorKind.UNAVAILABLE.error("the host name %s does not resolve", host);
  }

  // A connection to 0.0.0.0 or :: arrives at this machine.
  private static InetAddress destination(InetAddress address) {
    if (!address.isAnyLocalAddress()) {
      return address;
    }
    return AddressRange.literal(address.getAddress().length == 4 ? "127.0.0.1" : "::1")
        .orElseThrow();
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
