package io.davit.lab.iscsi;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Guest;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/** The lab's two target hosts: LIO in the guest itself, and tgt beside it, over SSH. */
enum Target {
  LIO("10.78.0.2", "10.78.1.2"),
  TGT("10.78.0.1", "10.78.1.1");

  static final String LIO_POOL = "/run/pool";
  static final String TGT_POOL = Archive.labState("tgt/pool").toString();

  /** The tgt host's second pool, and the only one with no reflinks. */
  static final String EXT4_POOL = Archive.labState("tgt/ext4").toString();

  static final String PASSWORD = "to+the/target=16";
  static final String MUTUAL_PASSWORD = "to-the-initiator";

  final String portal;
  final String secondPortal;

  Target(String portal, String secondPortal) {
    this.portal = portal;
    this.secondPortal = secondPortal;
  }

  static String server(String script, String arguments) {
    return Shell.bash("'" + Archive.ROOT.resolve("lab/servers/" + script) + "' " + arguments);
  }

  /** Returns the lab's Secrets by name. All are in the namespace "default". */
  static Map<String, Map<String, String>> secrets() {
    return Map.of(
        "ssh",
        Map.of("ssh-privatekey", TGT.sshFile("id")),
        "ssh-lio",
        Map.of("ssh-privatekey", LIO.sshFile("id")),
        "chap",
        Map.of(
            "node.session.auth.username",
            "node",
            "node.session.auth.password",
            PASSWORD,
            "node.session.auth.username_in",
            "target",
            "node.session.auth.password_in",
            MUTUAL_PASSWORD),
        "array",
        Map.of(
            "discovery.sendtargets.auth.username",
            "array",
            "discovery.sendtargets.auth.password",
            PASSWORD,
            "node.session.auth.username",
            "array",
            "node.session.auth.password",
            PASSWORD),
        "wrong",
        Map.of(
            "node.session.auth.username",
            "array",
            "node.session.auth.password",
            "not-the-password"));
  }

  /** Returns a class with mutual CHAP and one portal. */
  Map<String, String> parameters() {
    Map<String, String> parameters = new HashMap<>();
    parameters.put("target", name().toLowerCase(Locale.ROOT));
    parameters.put("pool", this == LIO ? LIO_POOL : TGT_POOL);
    parameters.put("reserve", "64Mi");
    parameters.put("portals", portal);
    parameters.put("chapSecretName", "chap");
    parameters.put("chapSecretNamespace", "default");
    if (this == TGT) {
      parameters.putAll(sshParameters());
    }
    return parameters;
  }

  /** Returns the login to this host: as root for tgt, and as a user with sudo for LIO. */
  Map<String, String> sshParameters() {
    Map<String, String> parameters = new HashMap<>();
    parameters.put("sshHost", portal);
    parameters.put("sshHostKey", sshFile("host.pub"));
    parameters.put("sshSecretName", this == LIO ? "ssh-lio" : "ssh");
    parameters.put("sshSecretNamespace", "default");
    if (this == LIO) {
      parameters.put("sshUser", "storage");
    }
    return parameters;
  }

  /** Loses the live configuration, and then does what the host does at boot. */
  void restart() {
    if (this == TGT) {
      server("tgt.sh", "restart");
      return;
    }
    Guest.bash(
        """
        cd /sys/kernel/config/target
        find iscsi/*/tpgt_1/acls -type l -delete
        rmdir iscsi/*/tpgt_1/acls/*/lun_1 iscsi/*/tpgt_1/acls/* 2>/dev/null || true
        rm iscsi/*/tpgt_1/lun/lun_1/disk
        rmdir iscsi/*/tpgt_1/{lun/lun_1,np/*,} iscsi/iqn.* core/fileio_*/*-*
        for unit in /etc/systemd/system/multi-user.target.wants/davit-*; do $(sed -n 's/^ExecStart=//p' "$unit"); done
        """);
  }

  /** Returns the targets, accounts and files that the tgt host has. */
  static String leftOnTgt() {
    return server(
        "tgt.sh",
        "exec sh -c 'tgtadm --mode target --op show; tgtadm --mode account --op show; find "
            + TGT_POOL
            + " "
            + EXT4_POOL
            + " /etc/tgt/conf.d -type f ! -name .davit-pool ! -name .davit-spare'");
  }

  private String sshFile(String name) {
    try {
      return Files.readString(
          Archive.labState(this == LIO ? "sshd-guest" : "sshd-tgt").resolve(name));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
