package io.davit.standin.iscsi;

import static io.davit.standin.iscsi.IscsiStandIn.require;

import io.davit.api.ErrorKind;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** open-iscsi 2.1.8: iscsiadm and its database. */
final class OpenIscsi {
  private static final String NODE_DEFAULTS =
      """
      node.startup = manual
      node.session.initial_login_retry_max = 8
      node.session.scan = auto
      node.conn[0].startup = manual
      node.conn[0].timeo.login_timeout = 15
      node.conn[0].timeo.auth_timeout = 45
      """;
  private static final String SESSION = "node.session.auth.";
  private static final String DISCOVERY = "discovery.sendtargets.auth.";
  private static final String INITIATOR = "iface.initiatorname";

  String initiatorName;
  boolean running = true;
  String version = "2.1.8";

  private final IscsiStandIn network;
  private final ScsiLayer scsi;
  private final Map<Key, Map<String, String>> nodes = new LinkedHashMap<>();
  private final Map<String, Map<String, String>> discoveries = new TreeMap<>();
  private final Map<String, Map<String, String>> interfaces = new TreeMap<>();

  OpenIscsi(IscsiStandIn network, ScsiLayer scsi, String initiatorName) {
    this.network = network;
    this.scsi = scsi;
    this.initiatorName = initiatorName;
    interfaces.put("default", newInterface("default"));
  }

  private record Key(String target, String portal, String iface) {}

  List<String> leftovers() {
    return Stream.of(
            nodes.keySet().stream().map(key -> "node record " + key.target() + " " + key.portal()),
            discoveries.keySet().stream().map(portal -> "discovery record " + portal),
            interfaces.keySet().stream()
                .filter(name -> !name.equals("default"))
                .map(name -> "interface " + name))
        .flatMap(names -> names)
        .toList();
  }

  /** Writes a record for each of a portal's targets anew, as a discovery that stores them does. */
  void discoverAndStore(String portal, String startup) {
    for (Export export : network.exports()) {
      if (export.portals.contains(portal)) {
        Key key = new Key(export.name, portal, "default");
        nodes.put(key, newNode(key));
        record(key).put("node.startup", startup);
      }
    }
  }

  String run(Options options) {
    if (options.flag("--version")) {
      return "iscsiadm version " + version + "\n";
    }
    Map<String, String> settings = options.settings();
    String mode = options.get("-m");
    String operation =
        options
            .find("-o")
            .orElseGet(
                () -> options.flag("--login") ? "login" : options.flag("--logout") ? "logout" : "");
    String output =
        switch (mode) {
          case "node" -> node(options, operation, settings);
          case "discoverydb" -> discovery(options, operation, settings);
          case "iface" -> iface(options.get("-I"), operation, settings);
          default -> throw new AssertionError("unknown mode " + mode);
        };
    options.end();
    return output;
  }

  private String node(Options options, String operation, Map<String, String> settings) {
    String target = options.get("-T");
    if (operation.equals("show")) {
      String shown =
          nodes.entrySet().stream()
              .filter(entry -> entry.getKey().target().equals(target))
              .map(entry -> show(entry.getValue()))
              .collect(Collectors.joining());
      Exit.unless(!shown.isEmpty(), 21, "iscsiadm: No records found");
      return shown;
    }
    Key key = new Key(target, options.get("-p").replaceFirst(",\\d+$", ""), options.get("-I"));
    Optional<ScsiLayer.Session> session =
        scsi.sessions.stream()
            .filter(open -> key.equals(new Key(open.export.name, open.portal, open.iface)))
            .findFirst();
    switch (operation) {
      case "new" -> {
        require(!nodes.containsKey(key), "this would wipe a record", key);
        nodes.put(key, newNode(key));
      }
      case "update" -> update(record(key), settings);
      case "delete" -> {
        record(key);
        Exit.unless(
            session.isEmpty(),
            15,
            "iscsiadm: This command will remove the record, but a session is using it.");
        nodes.remove(key);
      }
      case "login" -> {
        Exit.unless(running, 20, "iscsiadm: can not connect to iSCSI daemon (111)!");
        Exit.unless(
            session.isEmpty(),
            15,
            "iscsiadm: default: 1 session requested, but 1 already present.");
        logIn(key, record(key));
      }
      case "logout" ->
          scsi.end(session.orElseThrow(() -> new Exit(21, "iscsiadm: No matching sessions found")));
      default -> require(false, "unknown operation", operation);
    }
    return "";
  }

  private void logIn(Key key, Map<String, String> record) {
    String address = resolve(key.portal());
    Optional<Export> export =
        network.exports().stream()
            .filter(one -> one.name.equals(key.target()) && one.portals.contains(address))
            .findFirst();
    String initiator = initiatorOf(key.iface());
    int code =
        network.answers(address)
            ? export
                .map(
                    one ->
                        one.judge(
                            initiator,
                            account(record, SESSION, ""),
                            account(record, SESSION, "_in")))
                .orElse(19)
            : 8;
    Exit.unless(code == 0, code, "iscsiadm: Could not log into all portals");
    scsi.begin(
        export.orElseThrow(),
        key.portal(),
        address,
        key.iface(),
        initiator,
        "auto".equals(record.get("node.session.scan")));
    if (version.equals("2.1.10") && "manual".equals(record.get("node.session.scan"))) {
      throw ErrorKind.OUTCOME_UNKNOWN.error("iscsiadm did not end within its limit");
    }
  }

  private String discovery(Options options, String operation, Map<String, String> settings) {
    require(options.get("-t").equals("sendtargets"), "unknown type", operation);
    String portal = options.get("-p");
    if (options.flag("--discover")) {
      require(
          operation.equals("nonpersistent"), "discovery would rewrite the node records", portal);
      return discover(
          resolve(portal),
          initiatorOf(options.get("-I")),
          discoveries.getOrDefault(portal, Map.of()));
    }
    if (operation.equals("new")) {
      require(
          discoveries.put(portal, authSettings(DISCOVERY)) == null,
          "this would wipe a record",
          portal);
      return "";
    }
    Map<String, String> record = discoveries.get(portal);
    if (record == null) {
      throw new Exit(6, "iscsiadm: Discovery record [" + portal + "] not found.");
    }
    return change(discoveries, portal, record, operation, settings);
  }

  private String discover(String address, String initiator, Map<String, String> record) {
    Exit.unless(
        network.answers(address), 4, "iscsiadm: connection login retries (reopen_max) 5 exceeded");
    Export.Account wanted = network.discoveryAccounts.get(address);
    Exit.unless(
        wanted == null || wanted.equals(account(record, DISCOVERY, "")),
        24,
        "iscsiadm: Login failed to authenticate with target");
    String listing =
        network.exports().stream()
            .filter(export -> export.portals.contains(address) && export.admits(initiator))
            .map(export -> address + ",1 " + export.name + "\n")
            .collect(Collectors.joining());
    Exit.unless(!listing.isEmpty(), 21, "iscsiadm: No portals found");
    return listing;
  }

  private String iface(String name, String operation, Map<String, String> settings) {
    if (operation.equals("new")) {
      interfaces.put(name, newInterface(name));
      return "New interface " + name + " added\n";
    }
    Map<String, String> record = interfaces.get(name);
    if (record == null) {
      throw new Exit(
          operation.equals("show") ? 6 : 7,
          "iscsiadm: Could not read iface info for " + name + ".");
    }
    Exit.unless(
        operation.equals("show")
            || scsi.sessions.stream().noneMatch(session -> session.iface.equals(name)),
        15,
        "iscsiadm: Could not change iface " + name + ": session exists");
    return change(interfaces, name, record, operation, settings);
  }

  private static String change(
      Map<String, ?> database,
      String key,
      Map<String, String> record,
      String operation,
      Map<String, String> settings) {
    switch (operation) {
      case "update" -> update(record, settings);
      case "delete" -> database.remove(key);
      default -> require(operation.equals("show"), "unknown operation", operation);
    }
    return operation.equals("show") ? show(record) : "";
  }

  private static void update(Map<String, String> record, Map<String, String> settings) {
    settings
        .keySet()
        .forEach(
            name ->
                Exit.unless(
                    record.containsKey(name),
                    7,
                    "iscsiadm: Cannot modify " + name + ". Invalid param name."));
    record.putAll(settings);
  }

  private Map<String, String> record(Key key) {
    return Optional.ofNullable(nodes.get(key))
        .orElseThrow(() -> new Exit(21, "iscsiadm: No records found"));
  }

  private String initiatorOf(String iface) {
    String own = Objects.requireNonNull(interfaces.get(iface), iface).getOrDefault(INITIATOR, "");
    return own.isEmpty() ? initiatorName : own;
  }

  private static Map<String, String> newNode(Key key) {
    Map<String, String> record = authSettings(SESSION);
    NODE_DEFAULTS
        .lines()
        .map(line -> line.split(" = ", 2))
        .forEach(pair -> record.put(pair[0], pair[1]));
    record.put("node.name", key.target());
    record.put("iface.iscsi_ifacename", key.iface());
    record.put("node.conn[0].address", ScsiLayer.bareHost(key.portal()));
    record.put("node.conn[0].port", ScsiLayer.port(key.portal()));
    return record;
  }

  private static Map<String, String> newInterface(String name) {
    return new TreeMap<>(
        Map.of(
            "iface.iscsi_ifacename",
            name,
            "iface.transport_name",
            "tcp",
            "iface.mtu",
            "0",
            INITIATOR,
            ""));
  }

  private static Map<String, String> authSettings(String prefix) {
    Map<String, String> settings = new TreeMap<>(Map.of(prefix + "authmethod", "None"));
    Stream.of("username", "password", "username_in", "password_in")
        .forEach(name -> settings.put(prefix + name, ""));
    return settings;
  }

  private static Export.Account account(Map<String, String> record, String prefix, String suffix) {
    return "CHAP".equals(record.get(prefix + "authmethod"))
        ? new Export.Account(
            record.getOrDefault(prefix + "username" + suffix, ""),
            record.getOrDefault(prefix + "password" + suffix, ""))
        : new Export.Account("", "");
  }

  private static String show(Map<String, String> record) {
    StringBuilder out = new StringBuilder("# BEGIN RECORD 2.1.8\n");
    record.forEach(
        (name, value) ->
            out.append(
                name
                    + " = "
                    + (value.isEmpty() ? "<empty>" : name.contains("password") ? "********" : value)
                    + "\n"));
    return out + "# END RECORD\n";
  }

  private static String resolve(String portal) {
    return portal.replaceFirst("^localhost:", "127.0.0.1:");
  }
}
