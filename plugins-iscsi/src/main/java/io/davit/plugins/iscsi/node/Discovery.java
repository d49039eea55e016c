package io.davit.plugins.iscsi.node;

import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Host;
import io.davit.api.host.Locks;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.Portal;
import jakarta.inject.Inject;
import java.time.Duration;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Asks a portal for its targets, and stores none of them. */
final class Discovery {
  private static final Pattern ENTRY = Pattern.compile("(\\S+),(\\d{1,5}) (\\S+)");

  private final Iscsiadm iscsiadm;
  private final Host host;
  private final Locks locks;

  @Inject
  Discovery(Iscsiadm iscsiadm, Host host, Locks locks) {
    this.iscsiadm = iscsiadm;
    this.host = host;
    this.locks = locks;
  }

  /** Returns the target's portal group tag, for this portal if it is listed under that address. */
  static Optional<String> groupTag(String output, String target, Portal portal) {
    return output
        .lines()
        .map(ENTRY::matcher)
        .filter(entry -> entry.matches() && entry.group(3).equalsIgnoreCase(target))
        .min(Comparator.comparing(entry -> !entry.group(1).equals(portal.toString())))
        .map(entry -> entry.group(2));
  }

  CommandResult ask(Portal portal, String iface, Chap chap, Duration limit) {
    Command record = Iscsiadm.mode("discoverydb", "-t", "sendtargets", "-p", portal.toString());
    Command ask =
        record.withArguments("-I", iface, "--discover", "-o", "nonpersistent").withTimeout(limit);
    if (chap.isEmpty()) {
      return iscsiadm.run(ask);
    }
    // Credentials can only be given in a record, which all of the portal's targets share.
    return locks.call(
        "discovery " + portal,
        () -> {
          if (!iscsiadm.run(record.withArguments("-o", "show")).succeeded()) {
            notes(portal).add("made", "true");
            iscsiadm.check(record.withArguments("-o", "new"));
          }
          iscsiadm.check(Iscsiadm.update(record, Map.of(), chap));
          CommandResult result = iscsiadm.run(chap.hiddenIn(ask));
          release(portal);
          return result;
        });
  }

  /** Removes the portal's record if we made it. */
  void release(Portal portal) {
    Notes notes = notes(portal);
    if (notes.find("made").isEmpty()) {
      return;
    }
    locks.run(
        "discovery " + portal,
        () -> {
          iscsiadm.check(
              Iscsiadm.mode(
                  "discoverydb", "-t", "sendtargets", "-p", portal.toString(), "-o", "delete"),
              Iscsiadm.DATABASE_ERROR,
              Iscsiadm.NOTHING_FOUND);
          notes.clear();
        });
  }

  private Notes notes(Portal portal) {
    return new Notes(host, "discovery " + portal);
  }
}
