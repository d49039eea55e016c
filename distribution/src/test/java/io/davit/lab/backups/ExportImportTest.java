package io.davit.lab.backups;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.AwkwardTree;
import io.davit.lab.support.Shell;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The two commands on local images, with real mounts, pipes and signals. */
class ExportImportTest extends BackupCase {
  /**
   * Starts an import or export on the pipe "fifo", and returns once that has taken or given 1 MiB.
   */
  private static final String HALF_WAY =
      """
      rm -f fifo; mkfifo fifo
      importing() { davit import "$1" <fifo & job=$!; exec 3>fifo; head -c 1M a.tar >&3; }
      exporting() { davit export "$@" >fifo & job=$!; exec 3<fifo; head -c 1M <&3 >/dev/null; }
      """;

  @BeforeEach
  void makeClaims() {
    run("""
        claim() { echo "---
        {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: $1}, spec: {storageClassName: images,
          accessModes: [ReadWriteOnce], volumeMode: $3, resources: {requests: {storage: $2}}}}"; }
        { echo '{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: images},
            provisioner: local.davit.io, allowVolumeExpansion: true, parameters: {fsType: ext4}}'
          claim from 32Mi Filesystem; claim to 16Mi Filesystem; claim raw 8Mi Block; claim raw2 8Mi Block
        } | davit apply -f -""")
        .ok();
  }

  private void writeArchive() {
    run("mkdir files; head -c 4M /dev/urandom >files/big; tar -cf a.tar -C files .").ok();
  }

  @Test
  void everyKindOfFileComesBack() {
    run("davit mount from mnt").ok();
    AwkwardTree.fill(folder.resolve("mnt"), folder);
    String before = AwkwardTree.describe(folder.resolve("mnt"));
    assertThat(before).contains("sparse ./holes", "posix_acl_default", "user.colour");
    Shell.Result live = run("davit export from | tar -t");
    assertThat(live.ok()).contains("./private").doesNotContain("lost+found");
    assertThat(live.err()).contains("not one point in time", "--snapshot");
    assertThat(run("davit export from -o a.tar; davit import from -f a.tar").failed(1))
        .contains("is mounted at " + folder.resolve("mnt"));

    assertThat(run("davit unmount mnt; davit export from -o a.tar").failed(2)).contains("--force");
    Shell.Result piped = run("davit export from | tee a.tar | davit import to; davit mount to mnt");
    piped.ok();
    assertThat(piped.err()).isEmpty();
    assertThat(AwkwardTree.describe(folder.resolve("mnt"))).isEqualTo(before);
    run("davit unmount mnt; mkdir plain; tar -xpf a.tar -C plain --acls --xattrs --numeric-owner")
        .ok();
    assertThat(AwkwardTree.describe(folder.resolve("plain"))).isEqualTo(before);
    assertThat(run("grep -a '^user:[^:]' a.tar").ok()).contains("user:1:r--", "user:2:rwx");
    assertThat(run("davit import to --restart -f a.tar").failed(1)).contains("is not empty");
  }

  @Test
  void deviceNodesStayOutOfAnExport() {
    Shell.Result result =
        run(
            """
            davit mount from mnt; mknod mnt/null c 1 3; ln mnt/null mnt/twin; touch mnt/z; davit unmount mnt
            davit export from | tee a.tar | davit import to""");
    result.ok();
    assertThat(result.err()).contains("device node \"./null\" is left out");
    assertThat(run("tar -tf a.tar").ok().lines()).containsExactly("./", "./z");
  }

  @Test
  void aRawVolumeComesBackAndTheKindsAreNotMixedUp() {
    writeArchive();
    assertThat(run("davit import raw -f a.tar").failed(2)).contains("is a tar archive");
    run("{ cat files/big; head -c 4M /dev/zero; } >disk; davit import raw <disk").ok();
    assertThat(run("davit import to -f disk").failed(2)).contains("no tar archive");
    assertThat(run("davit import raw -f disk").failed(1)).contains("is not empty");
    assertThat(run("head -c 3M disk | davit import raw2").failed(1)).contains("cut short");
    run("davit export raw | davit import raw2 --restart; davit export raw2 | cmp - disk").ok();
  }

  @Test
  void aFullVolumeEndsTheImportWhichThenGoesOnInALargerOne() {
    run("mkdir files; head -c 15900K /dev/urandom >files/big; tar -cf a.tar -C files .").ok();
    assertThat(run("davit import to -f a.tar").failed(1)).contains("does not fit", "--restart");
    run("davit expand to 32Mi; davit import to --restart -f a.tar").ok();
    run("davit export to | tar -xO ./big | cmp - files/big").ok();
  }

  @Test
  void aKilledImportKeepsUsersOutAndIsRestartedOnlyOnRequest() {
    writeArchive();
    assertThat(
            run(HALF_WAY + "importing to; davit mount to mnt || true; kill -KILL $job; wait $job")
                .failed(137))
        .contains("an import into claim default/to is running");
    assertThat(run("davit import to -f a.tar").failed(1)).contains("did not finish", "--restart");
    run("davit import to --restart -f a.tar; davit export to | tar -xO ./big | cmp - files/big")
        .ok();
  }

  @Test
  void aSignalLeavesNoMountAndAKillBlocksNoDelete() {
    writeArchive();
    run("davit import from -f a.tar").ok();
    run(HALF_WAY + "exporting from; kill -TERM $job; wait $job").failed(143);
    run(HALF_WAY + "importing to; kill -TERM $job; wait $job").failed(143);
    nothingStaysMounted();
    assertThat(run("davit export from | head -c 1 >/dev/null").failed(1)).contains("Broken pipe");

    run(HALF_WAY + "exporting from; kill -KILL $job; wait $job").failed(137);
    assertThat(run("findmnt -rno TARGET").ok()).contains(folder + "/home/transfers/");
    run("davit delete claim from").ok();
  }

  @Test
  void anExportThatFailsLeavesTheOldFileAndNoOther() {
    writeArchive();
    run("davit import from -f a.tar; mkdir small; mount -t tmpfs -o size=1m small small").ok();
    assertThat(run("echo old >small/a.tar; davit export from -o small/a.tar --force").failed(1))
        .contains("No space left");
    assertThat(run("ls -A small; cat small/a.tar; umount small").ok()).isEqualTo("a.tar\nold\n");
    assertThat(run("script -qec 'davit export from' /dev/null || echo $?").ok())
        .contains("not written to a terminal")
        .endsWith("2\n");
  }

  @Test
  void aSnapshotOfAVolumeInUseIsExportedAndItsTemporaryVolumeGoes() {
    writeArchive();
    // Only a home with reflinks can take a snapshot of a mounted image.
    run("""
        truncate -s 2G pool.img; mkfs.xfs -q pool.img; rm -r home; mkdir home; mount pool.img home
        echo "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: kept}, reclaimPolicy: Retain,
          provisioner: local.davit.io, parameters: {fsType: xfs}}" | davit apply -f -
        davit create live 300Mi --class kept --mount mnt; cp files/big mnt; davit snapshot live then
        echo later >mnt/big; davit unmount mnt""")
        .ok();
    String stored = "davit get volumes; find home/plugins -type f -size +1M | sort";
    String before = run(stored).ok();

    Shell.Result result =
        run("davit export live --snapshot then | tar -xO ./big | cmp - files/big");
    result.ok();
    assertThat(result.err()).isEmpty();
    assertThat(run(stored).ok().replaceAll("\\d+[sm]\\b", ""))
        .isEqualTo(before.replaceAll("\\d+[sm]\\b", ""));
    assertThat(run("davit export other --snapshot then >/dev/null").failed(2))
        .contains("was taken of");

    run(HALF_WAY + "exporting live --snapshot then; kill -KILL $job; wait $job").failed(137);
    assertThat(run(stored).ok()).contains("export-snapshot-");
    run("davit delete snapshot then").ok();
    assertThat(run(stored + "; umount home").ok()).doesNotContain("export-snapshot-");
  }
}
