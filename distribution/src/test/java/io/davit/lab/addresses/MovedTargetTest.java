package io.davit.lab.addresses;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.Shell;
import io.davit.lab.support.SnapshotSupport;
import java.io.IOException;
import java.nio.file.Files;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** A real tgt host loses the address that a cluster's volumes and snapshots have recorded. */
class MovedTargetTest {
  private static final String OLD = "10.78.0.31";
  private static final String NEW = "10.78.0.41";

  private final Archive davit = new Archive(Archive.labState("controller"));

  private static void address(String verb, String address) {
    Shell.run("ip", "address", verb, address + "/32", "dev", "lo").ok();
  }

  private static String storageClass(String host) throws IOException {
    return GlusterManifests.storageClass(
        "iscsi.davit.io",
        Map.of(
            "target",
            "tgt",
            "pool",
            Archive.labState("tgt/pool").toString(),
            "reserve",
            "1Mi",
            "portals",
            host,
            "sshHost",
            host,
            "sshHostKey",
            Files.readString(Archive.labState("sshd-tgt/host.pub")).strip(),
            "sshSecretName",
            "ssh",
            "sshSecretNamespace",
            "default"));
  }

  private static String claim(String name, String size) {
    return GlusterManifests.claim(name, size).replace("ReadWriteMany", "ReadWriteOnce");
  }

  private static String snapshot(String claim) {
    return """
        ---
        apiVersion: snapshot.storage.k8s.io/v1
        kind: VolumeSnapshot
        metadata: {name: of-%1$s}
        spec: {volumeSnapshotClassName: iscsi, source: {persistentVolumeClaimName: %1$s}}
        """
        .formatted(claim);
  }

  private static String shown(String kind, String field) {
    return Cluster.kubectl("get", kind, "-o", "jsonpath={.items[*]" + field + "}").ok();
  }

  private static void awaitShown(String kind, String field, String expected) {
    await()
        .atMost(Duration.ofSeconds(60))
        .untilAsserted(() -> assertThat(shown(kind, field)).isEqualTo(expected));
  }

  private Shell.Result set(String words) {
    return davit.run(
        ("set volumes --kubeconfig " + Cluster.ADMIN_KUBECONFIG + " " + words).split(" "));
  }

  @Test
  void oneKeyMovesAClassWithItsSnapshots() throws Exception {
    address("add", OLD);
    Cluster.kubectl("create", "namespace", "davit-system").ok();
    SnapshotSupport snapshots = SnapshotSupport.install();
    Shell.Running controller =
        davit.start(
            "controller",
            "--kubeconfig",
            Cluster.ADMIN_KUBECONFIG.toString(),
            "--no-local",
            "--http",
            "127.0.0.1:9870",
            "-n",
            "davit-system");
    try (controller;
        snapshots) {
      String key = Files.readString(Archive.labState("sshd-tgt/id"));
      Cluster.apply(
          GlusterManifests.secret("ssh", "ssh-privatekey", key)
              + storageClass(OLD)
              + claim("a", "64Mi")
              + claim("gone", "64Mi")
              + "---\napiVersion: snapshot.storage.k8s.io/v1\nkind: VolumeSnapshotClass\nmetadata: {name: iscsi}\ndriver: iscsi.davit.io\ndeletionPolicy: Delete\n");
      awaitShown("pvc", ".status.phase", "Bound Bound");
      Cluster.apply(snapshot("a") + snapshot("gone"));
      awaitShown("volumesnapshots", ".status.readyToUse", "true true");
      Cluster.kubectl("delete", "pvc", "gone").ok();
      awaitShown("pv", ".status.phase", "Bound");
      address("del", OLD);
      address("add", NEW);

      String move = "--class gluster " + OLD + "=" + NEW;
      assertThat(set(move).ok())
          .contains("1 of 1 volume and 2 snapshots would change in the cluster")
          .contains("portals: \"" + NEW + "\"", "sshHost: \"" + NEW + "\"", "back end answers");
      assertThat(shown("pv", ".metadata.annotations")).doesNotContain(NEW);
      String undo = set(move + " --apply").ok().lines().reduce("", (earlier, last) -> last).strip();
      davit.run(undo.replaceFirst("^davit ", "").replaceFirst("--home \\S+ ", "").split(" ")).ok();
      assertThat(shown("pv,volumesnapshotcontents", ".metadata.annotations")).doesNotContain(NEW);
      set(move + " --apply").ok();
      assertThat(set(move + " --apply").ok()).contains("0 of 1 volume and 0 snapshots changed");
      assertThat(set("--class gluster host.sshSecretName=absent").failed(2))
          .contains("there is no Secret default/absent");

      Cluster.apply(claim("a", "128Mi"));
      awaitShown("pv", ".spec.capacity.storage", "128Mi");
      Cluster.kubectl("delete", "volumesnapshots,pvc", "--all", "--wait=false").ok();
      awaitShown("pv,volumesnapshotcontents", ".metadata.name", "");
      assertThat(Shell.bash("find " + Archive.labState("tgt/pool") + " -type f -size +1M"))
          .isEmpty();
    }
  }
}
