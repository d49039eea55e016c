package io.davit.lab.systemd;

import static io.davit.lab.support.GlusterManifests.secret;

import io.davit.lab.support.Archive;
import java.io.IOException;
import java.nio.file.Files;

/** Manifests for the cluster and for the command line. Each starts a document. */
final class Manifests {
  static final String LIO_POOL = "/srv/pool";

  private Manifests() {}

  /** Returns the class "tgt", whose target host is beside the node. */
  static String tgtClass() throws IOException {
    return iscsiClass("tgt", Archive.labState("tgt/pool").toString(), "tgt", 1);
  }

  /** Returns the class "lio", whose target host is the node itself. */
  static String lioClass() throws IOException {
    return iscsiClass("lio", LIO_POOL, "systemd-node", 2);
  }

  static String claim(String name, String className, String mode, String size) {
    return claim(name, className, mode, size, "Filesystem");
  }

  static String claim(String name, String className, String mode, String size, String volumeMode) {
    return """
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: %s}
        spec:
          storageClassName: "%s"
          accessModes: [%s]
          resources: {requests: {storage: %s}}
          volumeMode: %s
        """
        .formatted(name, className, mode, size, volumeMode);
  }

  /** The class has CHAP, and a portal on each link of the storage network. */
  private static String iscsiClass(String target, String pool, String sshd, int host)
      throws IOException {
    return secret(target, "ssh-privatekey", sshFile(sshd, "id"))
        + """
        ---
        apiVersion: v1
        kind: Secret
        metadata: {name: chap}
        stringData: {node.session.auth.username: node, node.session.auth.password: to-the-target}
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: %1$s}
        provisioner: iscsi.davit.io
        allowVolumeExpansion: true
        parameters:
          target: %1$s
          pool: %2$s
          reserve: 64Mi
          portals: 10.78.0.%3$d,10.78.1.%3$d
          sshHost: 10.78.0.%3$d
          sshHostKey: %4$s
          sshSecretName: %1$s
          sshSecretNamespace: default
          chapSecretName: chap
          chapSecretNamespace: default
        """
            .formatted(target, pool, host, sshFile(sshd, "host.pub").strip());
  }

  private static String sshFile(String sshd, String name) throws IOException {
    return Files.readString(Archive.labState("sshd-" + sshd).resolve(name));
  }
}
