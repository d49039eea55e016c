package io.davit.lab.systemd;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Cluster;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The units that Davit writes, under a systemd that runs them. */
class BootUnitsTest extends NodeCase {
  private static final String GLUSTER_VOLUME =
      """
      ---
      apiVersion: v1
      kind: Endpoints
      metadata: {name: gluster}
      subsets: [{addresses: [{ip: 10.77.0.11}, {ip: 10.77.0.12}], ports: [{port: 1}]}]
      ---
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: files}
      spec:
        capacity: {storage: 1Gi}
        accessModes: [ReadWriteMany]
        glusterfs: {endpoints: gluster, path: files}
      """;

  /** Each is mounted at /mnt/NAME. */
  private static final List<String> CLAIMS = List.of("disk", "files");

  private static final String MOUNT_UNITS = "davit-mnt-*";

  @Test
  void aRawPodKeepsWritingAfterTargetctlHasClearedItsLioTarget() throws IOException {
    Cluster.apply(Manifests.lioClass());
    Pod pod = Pod.startRaw("cleared", "lio", "32Mi");

    // Debian's name for target.service.
    Machine.bash("systemctl stop rtslib-fb-targetctl");
    assertThat(Machine.bash("ls /sys/kernel/config/target/iscsi")).doesNotContain("iqn.");
    Machine.bash("systemctl start rtslib-fb-targetctl");

    pod.awaitWrites(0);
    eventually(() -> assertThat(Machine.paths()).containsExactly("active", "active"));
  }

  @Test
  void persistentMountsAndAPodsLioTargetComeBackAtBoot() throws IOException {
    mountPersistently();
    // As at every boot of a machine that has iSCSI records. Stopping it ends all sessions.
    Machine.bash("systemctl start open-iscsi");

    Machine.reboot();

    // Neither systemd nor open-iscsi may take a volume away before its unit has stopped.
    assertThat(Machine.bash("journalctl --boot=-1 -o cat -u open-iscsi -u '" + MOUNT_UNITS + "'"))
        .contains("/mnt/files is unmounted")
        .containsSubsequence("/mnt/disk is unmounted", "Stopping open-iscsi");
    awaitPersistentMounts();

    // The pod comes only now, since a machine that is its own target cannot shut down in order.
    Cluster.apply(Manifests.lioClass());
    Pod pod = Pod.start("reset", "lio", "ReadWriteOnce", "32Mi");
    pod.exec("echo kept | dd of=/data/file conv=fsync");

    Machine.reset();

    awaitPersistentMounts();
    pod.awaitWrites(1);
    assertThat(pod.exec("cat /data/file")).isEqualTo("kept");
    assertThat(Machine.units("davit-lio-*", "SubState")).containsExactly("exited");

    CLAIMS.parallelStream().forEach(claim -> Machine.davit("", "unmount /mnt/" + claim));
    Machine.davit("", "delete claim disk");
  }

  private static void mountPersistently() throws IOException {
    server("gluster.sh", "create files 1");
    Machine.davit(
        Manifests.tgtClass()
            + Manifests.claim("disk", "tgt", "ReadWriteOnce", "32Mi")
            + GLUSTER_VOLUME
            + Manifests.claim("files", "", "ReadWriteMany", "1Gi"),
        "apply -f -");
    CLAIMS.parallelStream()
        .forEach(claim -> Machine.davit("", "mount %1$s /mnt/%1$s --persist".formatted(claim)));
    CLAIMS.forEach(claim -> Machine.bash("echo %1$s >/mnt/%1$s/file".formatted(claim)));
    awaitPersistentMounts();
  }

  private static void awaitPersistentMounts() {
    eventually(
        () ->
            assertThat(Machine.units(MOUNT_UNITS, "SubState")).containsExactly("exited", "exited"));
    assertThat(Machine.bash("cat /mnt/{disk,files}/file").lines()).isEqualTo(CLAIMS);
    assertThat(Machine.bash("findmnt -no SOURCE /mnt/disk")).startsWith("/dev/mapper/");
  }
}
