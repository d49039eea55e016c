package io.davit.plugins.iscsi.lun;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.Volume;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * A disk on a target, from a volume's attributes.
 *
 * @param wwid the identity that the disk must show, as sysfs writes it
 */
public record Lun(
    List<Portal> portals,
    String target,
    int number,
    String iface,
    Optional<String> initiatorName,
    boolean discoveryChap,
    boolean sessionChap,
    Optional<String> wwid) {
  public static final String TARGET_PORTAL = "targetPortal";
  public static final String PORTALS = "portals";
  public static final String IQN = "iqn";
  public static final String LUN = "lun";
  public static final String INTERFACE = "iscsiInterface";
  public static final String INITIATOR_NAME = "initiatorName";
  public static final String CHAP_DISCOVERY = "chapAuthDiscovery";
  public static final String CHAP_SESSION = "chapAuthSession";
  public static final String WWID = "wwid";
  public static final int MAX_PORTALS = 16;

  public static Lun of(Volume volume) {
    return parse(volume::attribute);
  }

  /** Reads attributes, of which an empty one counts as absent. */
  public static Lun parse(Function<String, Optional<String>> attributes) {
    Reader in = new Reader(attributes);
    Set<Portal> portals = new LinkedHashSet<>();
    portals.add(in.required(TARGET_PORTAL, Portal::parse));
    in.find(PORTALS, Portal::parseList).ifPresent(portals::addAll);
    if (portals.size() > MAX_PORTALS) {
      throw ErrorKind.INVALID.error("%s: there may be at most %d", PORTALS, MAX_PORTALS);
    }
    return new Lun(
        List.copyOf(portals),
        in.required(IQN, IscsiName::parse),
        in.required(LUN, Lun::parseNumber),
        in.find(INTERFACE, Lun::parseInterface).orElse("default"),
        in.find(INITIATOR_NAME, IscsiName::parse),
        in.find(CHAP_DISCOVERY, Lun::parseFlag).orElse(false),
        in.find(CHAP_SESSION, Lun::parseFlag).orElse(false),
        in.find(WWID, Lun::parseWwid));
  }

  @Override
  public String toString() {
    return "LUN " + number + " of " + target;
  }

  private static int parseNumber(String text) {
    if (!text.matches("\\d{1,5}") || Integer.parseInt(text) > 16383) {
      throw ErrorKind.INVALID.error("\"%.80s\" is not a LUN from 0 to 16383", text);
    }
    return Integer.parseInt(text);
  }

  private static String parseInterface(String text) {
    if (!text.matches("\\w[-.:\\w]{0,63}")) {
      throw ErrorKind.INVALID.error("\"%.80s\" is not the name of an open-iscsi interface", text);
    }
    return text;
  }

  private static boolean parseFlag(String text) {
    if (!text.matches("(?i)true|false")) {
      throw ErrorKind.INVALID.error("\"%.80s\" is neither true nor false", text);
    }
    return Boolean.parseBoolean(text);
  }

  /** Also takes multipath's spelling, which has 3 for "naa." and 2 for "eui.". */
  private static String parseWwid(String text) {
    String wwid =
        text.toLowerCase(Locale.ROOT).replaceFirst("^3", "naa.").replaceFirst("^2", "eui.");
    if (!wwid.matches("(naa|eui)\\.([0-9a-f]{8}){2,4}|t10\\.\\p{Print}{1,250}")) {
      throw ErrorKind.INVALID.error(
          "\"%.80s\" is not a WWID: write it as in /sys/block/DISK/device/wwid", text);
    }
    return wwid;
  }

  private record Reader(Function<String, Optional<String>> attributes) {
    <T> Optional<T> find(String name, Function<String, T> parser) {
      try {
        return attributes.apply(name).filter(text -> !text.isEmpty()).map(parser);
      } catch (StorageException e) {
        throw e.in(name);
      }
    }

    <T> T required(String name, Function<String, T> parser) {
      return find(name, parser)
          .orElseThrow(() -> ErrorKind.INVALID.error("an iSCSI volume needs \"%s\"", name));
    }
  }
}
