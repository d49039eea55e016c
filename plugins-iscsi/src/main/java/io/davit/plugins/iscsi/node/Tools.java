package io.davit.plugins.iscsi.node;

import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.api.host.Locks;
import io.davit.api.host.Mounts;
import io.davit.plugins.iscsi.lun.Lun;

/** The node's programs and services, as logging in and out both need them. */
record Tools(
    Host host,
    Iscsiadm iscsiadm,
    Kernel kernel,
    Multipath multipath,
    Interfaces interfaces,
    Discovery discovery) {

  static Tools of(Host host, Commands commands, Mounts mounts, Locks locks) {
    Iscsiadm iscsiadm = new Iscsiadm(commands);
    return new Tools(
        host,
        iscsiadm,
        new Kernel(commands, mounts),
        new Multipath(commands),
        new Interfaces(iscsiadm),
        new Discovery(iscsiadm, host, locks));
  }

  /** Has a key for each portal on whose session we scanned for this LUN. */
  Notes scans(Lun lun) {
    return new Notes(
        host, "scan " + lun.target() + " " + Interfaces.nameFor(lun) + " " + lun.number());
  }

  NodeRecords records(String target, String iface) {
    return new NodeRecords(iscsiadm, host, target, iface);
  }
}
