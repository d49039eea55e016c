package io.davit.lab.backups;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.AwkwardTree;
import io.davit.lab.support.Guest;
import io.davit.lab.support.GuestJvm;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/**
 * Runs the commands of docs/backups.md, from a Gluster directory here to an iSCSI volume in the
 * guest.
 */
class ResticTest extends BackupCase {
  private static final Path REPOSITORY = Guest.shared("restic");
  private static final String RESTIC =
      "export RESTIC_REPOSITORY="
          + REPOSITORY
          + " RESTIC_PASSWORD=lab RESTIC_CACHE_DIR=$PWD/cache\n";

  @Override
  String environment() {
    return super.environment() + RESTIC;
  }

  /** Returns the page's block that holds this text. */
  private static String fromThePage(String text) throws IOException {
    return Pattern.compile("(?s)```sh\n(.*?)```")
        .matcher(Files.readString(Archive.ROOT.resolve("docs/backups.md")))
        .results()
        .map(block -> block.group(1))
        .filter(block -> block.contains(text))
        .findFirst()
        .orElseThrow();
  }

  private static String storageClass(String name, String sshd, String fields) {
    return """
        davit apply -f - <<END
        {apiVersion: v1, kind: Secret, metadata: {name: ssh}, data: {ssh-privatekey: $(base64 -w0 %2$s/id)}}
        ---
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %1$s}, %3$s,
          sshSecretName: ssh, sshSecretNamespace: default, sshHostKey: "$(cat %2$s/host.pub)"}}
        END
        """
        .formatted(name, Archive.labState(sshd), fields);
  }

  @Test
  void aGlusterVolumeComesBackAsAnIscsiOne() throws IOException {
    Shell.bash(Archive.ROOT.resolve("lab/servers/gluster.sh") + " create claims 1");
    run(storageClass(
                "gluster",
                "sshd-gluster",
                "provisioner: glusterfs.davit.io, mountOptions: [acl], parameters: {servers: 10.77.0.11, volume: claims")
            + "davit create data 32Mi --class gluster --mount mnt; restic init")
        .ok();
    AwkwardTree.fill(folder.resolve("mnt"), folder);
    run("davit unmount mnt; davit mount data mnt").ok();
    String before = AwkwardTree.describe(folder.resolve("mnt"));
    assertThat(before).contains("sparse ./holes", "posix_acl_default", "4755 1234:2000");
    String backUp = fromThePage("restic backup");
    run("davit unmount mnt\n" + backUp).ok();

    // This export is cut, and restic stores what it got all the same.
    String cut = "davit() { command davit \"$@\" | head -c 2048; return 1; }\n";
    assertThat(Shell.run("bash", "-c", environment() + cut + backUp).exit()).isNotZero();
    assertThat(run("restic list snapshots").ok().lines()).hasSize(2);

    // A JVM takes minutes to start in a busy guest. So the page's commands only hand their
    // input over, and the JVM that stays up there runs them.
    Path manifests = Guest.shared("san.yaml");
    Path dumped = Guest.shared("data.tar");
    run("davit() { case $1 in apply) cat >%s ;; import) cat >%s ;; esac; }\n"
                .formatted(manifests, dumped)
            + storageClass(
                "san",
                "sshd-tgt",
                "provisioner: iscsi.davit.io, parameters: {target: tgt, portals: 10.78.0.1, sshHost: 10.78.0.1, reserve: 64Mi, pool: "
                    + Archive.labState("tgt/pool"))
            + fromThePage("restic dump"))
        .ok();
    inGuest("apply -f " + manifests);
    inGuest("create restored 64Mi --class san");
    inGuest("import restored -f " + dumped);
    inGuest("mount restored /run/restored");
    assertThat(Guest.bash("iscsiadm -m session")).contains("10.78.0.1");
    assertThat(Guest.bash("cd /run/restored\n" + AwkwardTree.DESCRIBE)).isEqualTo(before);
    inGuest("unmount /run/restored");
    inGuest("delete claim restored");
  }

  private static void inGuest(String words) {
    GuestJvm.davit("/run/home", "", words.split(" ")).ok();
  }

  @Test
  void anArchiveGoesIntoGlusterWithOrWithoutAcls() {
    Shell.bash(Archive.ROOT.resolve("lab/servers/gluster.sh") + " create targets 1");
    Path files = folder.resolve("files");
    run("mkdir files").ok();
    AwkwardTree.fill(files, folder);
    run("tar -cSf a.tar --format=posix --acls --xattrs -C files .").ok();
    String pool =
        "provisioner: glusterfs.davit.io, parameters: {servers: 10.77.0.11, volume: targets";
    run(storageClass("with", "sshd-gluster", "mountOptions: [acl], " + pool)
            + storageClass("without", "sshd-gluster", pool)
            + "davit create with 32Mi --class with; davit create without 32Mi --class without")
        .ok();

    Shell.Result with = run("davit import with -f a.tar; davit mount with mnt");
    with.ok();
    assertThat(with.err().lines()).singleElement().asString().contains("this volume's own is 2000");
    assertThat(AwkwardTree.describe(folder.resolve("mnt"))).isEqualTo(AwkwardTree.describe(files));
    Shell.Result without =
        run("davit unmount mnt; davit import without -f a.tar; davit export without | tar -t");
    assertThat(without.ok()).contains("./private");
    assertThat(without.err()).contains("ACLs are lost");
  }
}
