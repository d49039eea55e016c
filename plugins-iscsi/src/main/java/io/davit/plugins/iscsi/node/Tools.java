package io.davit.plugins.iscsi.node;

import io.davit.api.host.Host;
import io.davit.plugins.iscsi.lun.Lun;
import jakarta.inject.Inject;

/** The node's programs and services, as logging in and out both need them. */
record Tools(
    Host host,
    Iscsiadm iscsiadm,
    Kernel kernel,
    Multipath multipath,
    Interfaces interfaces,
    Discovery discovery) {

  @Inject
  Tools {}

  /** Has a key for each portal on whose session we scanned for this LUN. */
  Notes scans(Lun lun) {
    return new Notes(
        host, "scan " + lun.target() + " " + Interfaces.nameFor(lun) + " " + lun.number());
  }

  NodeRecords records(String target, String iface) {
    return new NodeRecords(iscsiadm, host, target, iface);
  }
}
