package io.davit.plugins.glusterfs;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Volume;
import io.davit.api.host.Addresses;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The addresses of Gluster servers. */
final class Servers {
  /** A volume's attribute: its servers, as a comma list. */
  static final String ATTRIBUTE = "servers";

  /** A volume's attribute: the Endpoints that hold its servers, if it records none. */
  static final String ENDPOINTS = "endpoints";

  /** Marks the Endpoints that were made for one volume and go with it. */
  static final String LABEL = "gluster.kubernetes.io/provisioned-for-pvc";

  /** Gluster's mount helper drops a longer name without a word. */
  private static final int LONGEST_FOR_MOUNTING = 63;

  private static final Pattern NAME = Pattern.compile("\\w[-\\w.]{0,252}");
  private static final Pattern IPV4 = Pattern.compile("\\d{1,3}(\\.\\d{1,3}){3}");
  private static final Pattern IPV6 = Pattern.compile("(?=.*:.*:)[\\p{XDigit}:.]{2,45}");
  private static final Pattern NOT_FOR_ENDPOINTS =
      Pattern.compile("(?i)127\\..*|169\\.254\\..*|0\\.0\\.0\\.0|::1?|fe80:.*");

  private Servers() {}

  /** Reads a comma list that is not empty. */
  static List<String> parse(String text) {
    List<String> servers = ClassParameters.list(text, Servers::check);
    if (servers.isEmpty()) {
      throw ErrorKind.INVALID.error("the list names no server");
    }
    return servers;
  }

  /** Returns the servers that a volume records, or else those of its Endpoints. */
  static List<String> of(Volume volume, Addresses addresses) {
    Optional<String> recorded = volume.attribute(ATTRIBUTE);
    if (recorded.isPresent()) {
      return parse(recorded.get());
    }
    ObjectRef ref = ObjectRef.parse(volume.requiredAttribute(ENDPOINTS));
    List<String> found =
        addresses
            .find(ref)
            .orElseThrow(
                () -> ErrorKind.UNAVAILABLE.error("Endpoints %s do not exist: apply them", ref));
    if (found.isEmpty()) {
      throw ErrorKind.UNAVAILABLE.error("Endpoints %s hold no address", ref);
    }
    return found.stream().map(Servers::check).distinct().toList();
  }

  /** Returns the servers that the mount helper takes, and fails if there is none. */
  static List<String> mountable(List<String> servers) {
    List<String> taken =
        servers.stream().filter(server -> server.length() <= LONGEST_FOR_MOUNTING).toList();
    if (taken.isEmpty()) {
      throw ErrorKind.INVALID.error(
          "servers: Gluster's mount helper takes names of at most %d characters: give shorter ones, or IP addresses",
          LONGEST_FOR_MOUNTING);
    }
    return taken;
  }

  static boolean isValid(String address) {
    return NAME.matcher(address).matches() || IPV6.matcher(address).matches();
  }

  /** Returns whether Kubernetes accepts the address in Endpoints. */
  static boolean fitsEndpoints(String address) {
    return (IPV4.matcher(address).matches() || IPV6.matcher(address).matches())
        && !NOT_FOR_ENDPOINTS.matcher(address).matches();
  }

  private static String check(String text) {
    String address = text.replaceFirst("^\\[(.*:.*)]$", "$1");
    if (!isValid(address)) {
      throw ErrorKind.INVALID.error("\"%s\" is not a host name or an IP address", text);
    }
    return address;
  }
}
