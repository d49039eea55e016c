package io.davit.lab.csi;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import io.davit.lab.support.PluginJars;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;

/** The class "san": disks on the lab's tgtd, through {@link UserspaceIscsiPlugin}. */
public final class San {
  private static final Path JAR = Release.EXTRA_PLUGINS.resolve("userspace-iscsi.jar");

  private San() {}

  /** Installs the release with these values, and then the plugin and its class. */
  public static void install(String... values) throws IOException {
    for (Node node : Node.values()) {
      node.bash(
          "mkdir -p /etc/iscsi; echo InitiatorName=%s >/etc/iscsi/initiatorname.iscsi"
              .formatted(initiator(node)));
    }
    Release.install(values);
    PluginJars.packInto(
        Archive.PLUGINS.resolve("davit-iscsi.jar"),
        UserspaceIscsiPlugin.class,
        Map.of("Plugin-Id", "userspace-iscsi", "Plugin-Version", "1.0.0", "Davit-Uses", "guice"),
        JAR);
    Release.declareDriver("userspace-iscsi");
    Cluster.kubectl(
            "-n",
            Release.NAMESPACE,
            "create",
            "secret",
            "generic",
            "target-host",
            "--from-file=ssh-privatekey=" + Archive.labState("sshd-tgt/id"))
        .ok();
    Pods.storageClass(
        "san",
        "userspace-iscsi.davit.io",
        "target: tgt, pool: '%s', portals: 10.78.0.1, sshHost: 10.78.0.1, sshHostKey: '%s', sshSecretName: target-host, sshSecretNamespace: %s"
            .formatted(
                Archive.labState("tgt/pool"),
                Files.readString(Archive.labState("sshd-tgt/host.pub")).strip(),
                Release.NAMESPACE));
  }

  public static void remove() throws IOException {
    Files.deleteIfExists(JAR);
  }

  public static String targets() {
    return Shell.bash(
        Archive.ROOT.resolve("lab/servers/tgt.sh") + " exec tgtadm --mode target --op show");
  }

  public static String initiator(Node node) {
    return "iqn.2030-01.test.lab:" + node;
  }
}
