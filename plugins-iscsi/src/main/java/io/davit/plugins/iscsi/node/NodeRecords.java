package io.davit.plugins.iscsi.node;

import io.davit.api.host.Command;
import io.davit.api.host.Host;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.Portal;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * open-iscsi's node records for one target and interface, which tell whose a session is.
 *
 * <p>A record that we log in through is marked, so that the knowledge outlives our own home and is
 * shared with other homes. Records have no field for remarks; the mark is an unusual value of a
 * time limit whose default is 45. A record that we made goes at the end, one that we found gets its
 * settings back, and a session whose record has no mark is never ended.
 *
 * <p>A record that starts at boot is borrowed like any other, because on some hosts any discovery
 * writes one for every target. It may be the host's own, though, so its boot must work as before.
 */
final class NodeRecords {
  private static final String MARK = "node.conn[0].timeo.auth_timeout";
  private static final String MADE = "47";
  private static final String BORROWED = "46";
  private static final String SCAN = "node.session.scan";
  private static final String RETRIES = "node.session.initial_login_retry_max";
  private static final String LOGIN_TIMEOUT = "node.conn[0].timeo.login_timeout";
  private static final Map<String, String> DEFAULTS =
      Map.of(MARK, "45", SCAN, "auto", RETRIES, "8", LOGIN_TIMEOUT, "15");
  private static final String AUTH_METHOD = Chap.SESSION + "authmethod";

  private final Iscsiadm iscsiadm;
  private final Notes notes;
  private final String target;
  private final String iface;

  NodeRecords(Iscsiadm iscsiadm, Host host, String target, String iface) {
    this.iscsiadm = iscsiadm;
    this.target = target;
    this.iface = iface;
    notes = new Notes(host, "node " + target + " " + iface);
  }

  /**
   * Makes a record ready for a login that scans nothing and gives up soon. Returns true if it keeps
   * the host's credentials in place of the given ones.
   */
  boolean prepare(Portal portal, String groupTag, Chap chap, Duration loginLimit) {
    Optional<NodeRecord> found = find(portal);
    String mark = found.flatMap(this::mark).orElse(found.isEmpty() ? MADE : BORROWED);
    if (found.isEmpty()) {
      notes.add(portal.toString(), MADE);
      iscsiadm.check(
          Iscsiadm.mode(
              "node", "-T", target, "-p", portal + "," + groupTag, "-I", iface, "-o", "new"));
    } else if (mark(found.get()).isEmpty()) {
      borrow(found.get());
    }
    Map<String, String> settings =
        new HashMap<>(
            Map.of(
                MARK,
                mark,
                SCAN,
                "manual",
                RETRIES,
                "1",
                LOGIN_TIMEOUT,
                "" + loginLimit.toSeconds()));
    if (mark.equals(MADE)) {
      // No automatic login at boot: by then the volume may be attached to another node.
      settings.put("node.startup", "manual");
      settings.put("node.conn[0].startup", "manual");
    }
    boolean hostsChap =
        !chap.isEmpty() && mark.equals(BORROWED) && !borrowCredentials(found.orElseThrow());
    iscsiadm.check(
        Iscsiadm.update(command(portal), settings, hostsChap ? Chap.none(Chap.SESSION) : chap));
    return hostsChap;
  }

  /** Call after a login. The session keeps the settings that it began with. */
  void restoreBootSettings(Portal portal) {
    if (notes.find(portal.toString()).equals(Optional.of(BORROWED))
        && find(portal).filter(NodeRecord::startsAtBoot).isPresent()) {
      Map<String, String> settings = earlierSettings(portal);
      settings.remove(MARK);
      iscsiadm.check(Iscsiadm.update(command(portal), settings, Chap.none(Chap.SESSION)));
    }
  }

  boolean isOurs(Portal portal) {
    return find(portal).flatMap(this::mark).isPresent();
  }

  void logOut(Portal portal) {
    iscsiadm.check(
        command(portal).withArguments("--logout"),
        Iscsiadm.NOTHING_FOUND,
        Iscsiadm.NO_SUCH_SESSION);
  }

  /** Ends our sessions on every portal, and leaves the database as we found it. */
  void release() {
    for (NodeRecord record : list()) {
      Optional<String> mark = mark(record);
      if (mark.isEmpty()) {
        continue;
      }
      logOut(record.portal());
      if (mark.get().equals(MADE)) {
        iscsiadm.check(
            command(record.portal()).withArguments("-o", "delete"), Iscsiadm.NOTHING_FOUND);
      } else {
        giveBack(record.portal());
      }
    }
    notes.clear();
  }

  private void borrow(NodeRecord record) {
    DEFAULTS.forEach(
        (name, usual) ->
            notes.add(record.portal() + " " + name, record.settings().getOrDefault(name, usual)));
    notes.add(record.portal().toString(), BORROWED);
  }

  /** Returns false if the record has credentials that the host boots with, which must stay. */
  private boolean borrowCredentials(NodeRecord record) {
    if (!record.hasCredentials()) {
      notes.add(
          record.portal() + " " + AUTH_METHOD, record.settings().getOrDefault(AUTH_METHOD, "None"));
    }
    return !record.startsAtBoot() || earlierAuthMethod(record.portal()).isPresent();
  }

  private void giveBack(Portal portal) {
    Map<String, String> settings = earlierSettings(portal);
    earlierAuthMethod(portal)
        .ifPresent(
            method -> {
              settings.put(AUTH_METHOD, method);
              Chap.FIELDS.forEach(field -> settings.put(Chap.SESSION + field, ""));
            });
    iscsiadm.check(Iscsiadm.update(command(portal), settings, Chap.none(Chap.SESSION)));
  }

  private Map<String, String> earlierSettings(Portal portal) {
    Map<String, String> earlier = new HashMap<>(DEFAULTS);
    earlier.replaceAll((name, usual) -> notes.find(portal + " " + name).orElse(usual));
    return earlier;
  }

  /** Is noted only when our credentials go into a record that had none, to take them out again. */
  private Optional<String> earlierAuthMethod(Portal portal) {
    return notes.find(portal + " " + AUTH_METHOD);
  }

  /**
   * Our note stands in for the mark if a crash came before the record was marked, or someone's
   * discovery has written the record anew.
   */
  private Optional<String> mark(NodeRecord record) {
    return Optional.ofNullable(record.settings().get(MARK))
        .filter(value -> value.equals(MADE) || value.equals(BORROWED))
        .or(() -> notes.find(record.portal().toString()));
  }

  private Optional<NodeRecord> find(Portal portal) {
    return list().stream().filter(record -> record.portal().isSameAs(portal)).findFirst();
  }

  private List<NodeRecord> list() {
    String output =
        iscsiadm
            .check(Iscsiadm.mode("node", "-T", target, "-o", "show"), Iscsiadm.NOTHING_FOUND)
            .stdout();
    return Iscsiadm.parseRecords(output).stream()
        .filter(settings -> iface.equals(settings.get("iface.iscsi_ifacename")))
        .map(NodeRecord::new)
        .toList();
  }

  private Command command(Portal portal) {
    return Iscsiadm.node(target, portal, iface);
  }

  private record NodeRecord(Map<String, String> settings) {
    Portal portal() {
      String port = settings.getOrDefault("node.conn[0].port", "");
      return new Portal(
          settings.getOrDefault("node.conn[0].address", ""),
          port.matches("\\d{1,5}") ? Integer.parseInt(port) : Portal.DEFAULT_PORT);
    }

    boolean hasCredentials() {
      return Chap.FIELDS.stream().anyMatch(field -> settings.containsKey(Chap.SESSION + field));
    }

    boolean startsAtBoot() {
      return !settings.getOrDefault("node.startup", "manual").equals("manual");
    }
  }
}
