package io.davit.plugins.iscsi.node;

import io.davit.api.host.Commands;
import io.davit.api.host.Host;
import io.davit.api.host.Locks;
import io.davit.api.host.Mounts;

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

  NodeRecords records(String target, String iface) {
    return new NodeRecords(iscsiadm, host, target, iface);
  }
}
