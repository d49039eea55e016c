package io.davit.standin.iscsi;

import static io.davit.standin.iscsi.IscsiStandIn.require;

import io.davit.api.host.Command;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** tgt 1.0.85: tgtadm, what tgt-admin makes of a settings file, and the {@code tgt_} steps. */
final class Tgtd {
  private static final int INVALID = 22;
  private static final String LUN =
      """
              LUN: %d
                  Type: %s
                  SCSI ID: %s
                  SCSI SN: beaf%d
                  Size: %d MB, Block size: 512
                  Online: Yes
                  Removable media: No
                  Prevent removal: No
                  Readonly: No
                  SWP: No
                  Thin-provisioning: No
                  Backing store type: rdwr
                  Backing store path: %s
                  Backing store flags:\s
      """;
  private static final String NEXUS =
      """
              I_T nexus: %d
                  Initiator: %s alias: node
                  Connection: 0
                      IP Address: 192.0.2.2
      """;

  final Map<Integer, Export> exports = new TreeMap<>();
  final Map<String, String> accounts = new TreeMap<>();
  boolean running = true;

  private final TargetHost host;

  Tgtd(TargetHost host) {
    this.host = host;
  }

  String step(String name, List<String> words) {
    Exit.unless(
        running,
        107,
        "tgtadm: failed to send request hdr to tgt daemon, Transport endpoint is not connected");
    switch (name) {
      case "tgt" -> {
        return tgtadm(new Options(words));
      }
      case "tgt_try" -> Exit.of(Command.of("tgtadm"), () -> tgtadm(new Options(words)));
      case "tgt_create" -> {
        int tid = Integer.parseInt(words.get(0));
        Exit.unless(
            !exports.containsKey(tid)
                && exports.values().stream().noneMatch(export -> export.name.equals(words.get(1))),
            75,
            "");
        create(tid, words.get(1));
      }
      case "tgt_use" -> {
        Export export = exports.get(Integer.valueOf(words.get(0)));
        Exit.unless(export != null && export.name.equals(words.get(1)), 75, "");
      }
      case "tgt_idle" -> Exit.unless(get(words.get(0)).connections.isEmpty(), 75, "");
      case "tgt_same_password" ->
          Exit.unless(
              accounts.getOrDefault(words.get(0), words.get(1)).equals(words.get(1)), 78, "");
      case "tgt_add_account" -> accounts.putIfAbsent(words.get(0), words.get(1));
      case "tgt_drop_account" -> {
        if (exports.values().stream()
            .flatMap(export -> Stream.concat(export.incoming.stream(), export.outgoing.stream()))
            .noneMatch(account -> account.user().equals(words.get(0)))) {
          accounts.remove(words.get(0));
        }
      }
      default -> require(false, "unknown step", name);
    }
    return "";
  }

  /** As tgt-admin does, it numbers targets anew and opens one with no address to everyone. */
  void restart() {
    exports.clear();
    accounts.clear();
    running = true;
    host.files.forEach(
        (file, text) -> {
          if (file.matches("/etc/tgt/conf\\.d/.*\\.conf")) {
            load(text);
          }
        });
  }

  private void load(String settings) {
    int tid = exports.size() + 1;
    for (String line : settings.lines().filter(text -> !text.startsWith("#")).toList()) {
      String[] words = line.strip().split("[ >]", -1);
      switch (words[0]) {
        case "<target" -> create(tid, words[1]);
        case "backing-store" ->
            Exit.of(Command.of("tgt-admin"), () -> addLun(get("" + tid), words[1]));
        case "scsi_id" -> identify(get("" + tid), words[1]);
        case "initiator-name", "initiator-address" -> get("" + tid).admitted.add(words[1]);
        case "incominguser", "outgoinguser" -> {
          accounts.putIfAbsent(words[1], words[2]);
          bind(get("" + tid), words[1], words[0].startsWith("out"));
        }
        default ->
            require(Set.of("scsi_sn", "</target").contains(words[0]), "unknown setting", line);
      }
    }
    if (!settings.contains("initiator-address")) {
      get("" + tid).admitted.add(Export.ANYONE);
    }
  }

  private String tgtadm(Options options) {
    String request = options.get("--mode") + " " + options.get("--op");
    if (request.endsWith(" show")) {
      options.end();
      return request.equals("target show") ? show() : "System:\n    State: ready\n";
    }
    String tid = options.get("--tid");
    Export export = get(tid);
    options.find("--lun").ifPresent(lun -> require(lun.equals("1"), "another LUN", lun));
    switch (request) {
      case "target delete" -> {
        Exit.unless(
            options.flag("--force") || export.connections.isEmpty(),
            INVALID,
            "tgtadm: this target is still active");
        export.connections.clear();
        exports.remove(Integer.valueOf(tid));
      }
      case "target bind" -> {
        String initiator = options.get("--initiator-name");
        Exit.unless(
            !export.admitted.contains(initiator),
            INVALID,
            "tgtadm: this access control rule already exists");
        export.admitted.add(initiator);
      }
      case "target unbind" ->
          Exit.unless(
              export.admitted.remove(
                  options
                      .find("--initiator-name")
                      .orElseGet(() -> options.get("--initiator-address"))),
              INVALID,
              "tgtadm: this access control rule does not exist");
      case "conn delete" -> {
        String session = options.get("--sid") + ":" + options.get("--cid");
        Exit.unless(
            export.connections.removeIf(link -> session.equals(link.id() + ":0")),
            INVALID,
            "tgtadm: can't find the session");
      }
      case "logicalunit new" -> addLun(export, options.get("--backing-store"));
      case "logicalunit update" -> identify(export, options.get("--params").split("[=,]", -1)[1]);
      case "logicalunit delete" -> {
        require(
            export.connections.isEmpty(), "removing a LUN fails the writes under way", export.name);
        export.luns.clear();
      }
      case "account bind" -> bind(export, options.get("--user"), options.flag("--outgoing"));
      default -> require(false, "unknown request", request);
    }
    options.end();
    return "";
  }

  private void create(int tid, String name) {
    Export export = new Export(name, false);
    export.portals.addAll(List.of(IscsiStandIn.PORTAL, IscsiStandIn.SECOND_PORTAL));
    export.enabled = true;
    exports.put(tid, export);
  }

  /** tgtd reads the file's size here, and never again. */
  private String addLun(Export export, String file) {
    Exit.unless(export.luns.isEmpty(), INVALID, "tgtadm: this logical unit number already exists");
    TargetHost.Image image = host.image(file);
    export.luns.put(
        1,
        new Export.Disk(file, image.content, "60000000000000000e00000000010001", image.sizeBytes));
    return "";
  }

  private static void identify(Export export, String naa) {
    export.luns.replaceAll(
        (lun, disk) -> new Export.Disk(disk.file(), disk.content(), naa, disk.sizeBytes()));
  }

  private void bind(Export export, String user, boolean outgoing) {
    Exit.unless(accounts.containsKey(user), INVALID, "tgtadm: can't find the account");
    Exit.unless(
        (outgoing ? export.outgoing : export.incoming).isEmpty(),
        INVALID,
        "tgtadm: this account already exists");
    Optional<Export.Account> account =
        Optional.of(new Export.Account(user, accounts.getOrDefault(user, "")));
    if (outgoing) {
      export.outgoing = account;
    } else {
      export.incoming = account;
    }
  }

  private Export get(String tid) {
    Export export = exports.get(Integer.valueOf(tid));
    if (export == null) {
      throw new Exit(INVALID, "tgtadm: can't find the target");
    }
    return export;
  }

  private String show() {
    StringBuilder out = new StringBuilder();
    exports.forEach(
        (tid, export) -> {
          out.append("Target %d: %s\n    System information:\n".formatted(tid, export.name));
          out.append("        Driver: iscsi\n        State: ready\n    I_T nexus information:\n");
          export.connections.forEach(
              link -> out.append(NEXUS.formatted(link.id(), link.initiator())));
          out.append("    LUN information:\n")
              .append(LUN.formatted(0, "controller", "IET     00010000", tid, 0, "None"));
          export.luns.forEach(
              (lun, disk) ->
                  out.append(
                      LUN.formatted(
                          lun,
                          "disk",
                          disk.naa(),
                          tid,
                          Math.round(disk.sizeBytes() / 1e6),
                          disk.file())));
          out.append("    Account information:\n");
          export.incoming.ifPresent(account -> out.append("        " + account.user() + "\n"));
          export.outgoing.ifPresent(
              account -> out.append("        " + account.user() + " (outgoing)\n"));
          out.append("    ACL information:\n");
          export.admitted.forEach(entry -> out.append("        " + entry + "\n"));
        });
    return out.toString();
  }
}
