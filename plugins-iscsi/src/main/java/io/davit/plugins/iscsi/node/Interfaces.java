package io.davit.plugins.iscsi.node;

import io.davit.api.ErrorKind;
import io.davit.api.Names;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.plugins.iscsi.lun.Chap;
import io.davit.plugins.iscsi.lun.Lun;
import jakarta.inject.Inject;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** open-iscsi's interfaces. A volume with an initiator name of its own logs in through a copy. */
final class Interfaces {
  private static final Pattern COPY = Pattern.compile("davit-[0-9a-f]{16}");

  private final Iscsiadm iscsiadm;

  @Inject
  Interfaces(Iscsiadm iscsiadm) {
    this.iscsiadm = iscsiadm;
  }

  /** A copy belongs to a target, not to a volume, since the target's LUNs share its sessions. */
  static String nameFor(Lun lun) {
    return lun.initiatorName()
        .map(name -> "davit-" + Names.digest(lun.iface() + " " + name + " " + lun.target(), 16))
        .orElse(lun.iface());
  }

  /** Makes sure that the interface to log in through exists. */
  void prepare(Lun lun) {
    if (nameFor(lun).equals("default")) {
      return;
    }
    Map<String, String> settings =
        new HashMap<>(
            show(lun.iface())
                .orElseThrow(
                    () ->
                        ErrorKind.UNAVAILABLE.error(
                            "this node has no iSCSI interface \"%s\": see iscsiadm -m iface",
                            lun.iface())));
    if (lun.initiatorName().isEmpty()) {
      return;
    }
    String copy = nameFor(lun);
    Optional<Map<String, String>> existing = show(copy);
    if (existing.map(record -> record.get("iface.initiatorname")).equals(lun.initiatorName())) {
      return;
    }
    settings.remove("iface.iscsi_ifacename");
    settings.put("iface.initiatorname", lun.initiatorName().get());
    iscsiadm.check(command(copy).withArguments("-o", "new"));
    iscsiadm.check(Iscsiadm.update(command(copy), settings, Chap.none(Chap.SESSION)));
  }

  /** Removes the interface if it is a copy of ours. */
  void release(String name) {
    if (COPY.matcher(name).matches() && show(name).isPresent()) {
      iscsiadm.check(command(name).withArguments("-o", "delete"));
    }
  }

  private Optional<Map<String, String>> show(String name) {
    CommandResult result =
        iscsiadm.check(
            command(name).withArguments("-o", "show"),
            Iscsiadm.DATABASE_ERROR,
            Iscsiadm.NOTHING_FOUND);
    return Iscsiadm.parseRecords(result.stdout()).stream().findFirst();
  }

  private static Command command(String name) {
    return Iscsiadm.mode("iface", "-I", name);
  }
}
