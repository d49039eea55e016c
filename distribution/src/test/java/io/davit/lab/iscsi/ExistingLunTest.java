package io.davit.lab.iscsi;

import static io.davit.api.VolumeMode.BLOCK;
import static io.davit.api.VolumeMode.FILESYSTEM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.Volume;
import io.davit.core.MountOptions;
import io.davit.lab.support.Guest;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** LUNs on someone else's target, which here is tgt set up with tgtadm. */
class ExistingLunTest extends LabCase {
  private static final String A = "iqn.2026-01.test.array:a";
  private static final String A1 = A + "1";
  private static final String PORTAL = Target.TGT.portal;

  @TempDir Path disks;

  @AfterEach
  void removeTargets() {
    Target.TGT.restart();
  }

  @Test
  void aSharedSessionEndsWithItsLastLunOnEveryPortal() {
    target(1, A, "32M", "32M", "32M");
    target(2, A1, "32M");
    List<String> second = List.of(Target.TGT.secondPortal);
    GuestDavit.define("block", BLOCK, source(A, 1, Map.of("portals", second)));
    GuestDavit.define("files", FILESYSTEM, source(A, 2, Map.of("portals", second)));
    GuestDavit.define("neighbour", BLOCK, source(A1, 1, Map.of()));
    List.of("block", "files", "neighbour").forEach(GuestDavit::mount);
    assertThat(Guest.bash("ls /sys/class/scsi_disk").lines()).as("LUN 3 is not scanned").hasSize(5);
    GuestDavit.restart();

    GuestDavit.unmount("block");
    assertThat(sessions()).containsExactlyInAnyOrder(A, A, A1);
    assertThat(write("/mnt/files/file")).isEqualTo(checksum("/mnt/files/file"));

    Guest.bash(
        "cd "
            + GuestDavit.HOME
            + "; grep -rlZ /mnt/files --exclude-dir=staging . | xargs -0 rm; rm -r plugins/iscsi/notes-v1");
    assertThat(GuestDavit.unmount("files")).anyMatch(notice -> notice.contains("record was lost"));
    assertThat(sessions()).containsExactly(A1);
    assertThat(write("/mnt/neighbour")).isEqualTo(checksum("/mnt/neighbour"));

    // The last one's session and device go behind Davit's back.
    Guest.bash("iscsiadm -m node -T " + A1 + " --logout");
    GuestDavit.unmount("neighbour");
    GuestDavit.unmount("neighbour");
  }

  @Test
  void aReusedLunNumberNeverPassesForTheOldDiskAndAnEarlierSessionStays() {
    target(1, A, "32M");
    Guest.bash(
        "iscsiadm -m node -T %1$s -p %2$s -o new; iscsiadm -m node -T %1$s --login"
            .formatted(A, PORTAL));
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> Guest.run("test -e /sys/block/sda").exit() == 0);
    String oldWwid = Guest.bash("cat /sys/block/sda/device/wwid");
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> tgtadm("logicalunit --op delete --tid 1 --lun 1"));
    Path other = lun(1, 1, "other", "48M");
    tgtadm(
        "logicalunit --op update --tid 1 --lun 1 --params scsi_id=60000000000000000000000000abcdef");
    String blank = md5(other);
    assertThat(Guest.bash("cat /sys/block/sda/device/wwid"))
        .as("the stale device")
        .isEqualTo(oldWwid);

    GuestDavit.define("data", FILESYSTEM, source(A, 1, Map.of()));
    GuestDavit.setAttribute("data", "wwid", oldWwid);
    assertRefused(ErrorKind.NOT_FOUND, "is another disk", () -> GuestDavit.mount("data"));

    assertThat(md5(other)).isEqualTo(blank);
    assertThat(sessions()).containsExactly(A);
    Guest.bash(
        "iscsiadm -m node -T %1$s --logout; iscsiadm -m node -T %1$s -o delete".formatted(A));
  }

  @Test
  void xfsMountsWithDiscoveryChapAHostNameAndAnInitiatorNameOfItsOwn() {
    String initiator = "iqn.2026-01.test.davit:custom";
    target(1, A, "320M");
    tgtadm("target --op unbind --tid 1 --initiator-address ALL");
    tgtadm("target --op bind --tid 1 --initiator-name " + initiator);
    requireChap();
    tgtadm("account --op bind --user array");
    GuestDavit.define(
        "data",
        FILESYSTEM,
        source(
            A,
            1,
            Map.of(
                "targetPortal",
                "san.test",
                "fsType",
                "xfs",
                "initiatorName",
                initiator,
                "chapAuthDiscovery",
                true,
                "chapAuthSession",
                true,
                "secretRef",
                Map.of("name", "array"))));

    List<String> notices =
        GuestDavit.run(
            davit ->
                davit.mount(
                    GuestDavit.volume("data"),
                    Path.of("/mnt/data"),
                    MountOptions.defaults().withFsGroup(2000)));
    GuestDavit.run(
        davit -> {
          Volume volume = GuestDavit.volume("data");
          davit.mount(volume, Path.of("/mnt/reader"), MountOptions.defaults().withReadOnly(true));
          assertThat(
                  davit.node().usage("iscsi", volume.handle(), Path.of("/mnt/reader")).totalBytes())
              .isBetween(200 * Sizes.MIB, 320 * Sizes.MIB);
        });

    assertThat(notices).singleElement().asString().contains("cannot be fenced");
    assertThat(Guest.bash("stat -f -c %T /mnt/data; stat -c %g /mnt/data").lines())
        .containsExactly("xfs", "2000");
    assertThat(write("/mnt/data/file")).isEqualTo(checksum("/mnt/reader/file"));
    assertThat(Guest.run("touch /mnt/reader/new").failed(1)).contains("Read-only file system");
    assertThat(
            Guest.run(
                    "grep -rlF --exclude-dir=staging '" + Target.PASSWORD + "' " + GuestDavit.HOME)
                .out())
        .isEmpty();
    GuestDavit.unmount("reader");
    GuestDavit.unmount("data");
  }

  @Test
  void eachWayOfFailingToLogInHasItsOwnMessage() {
    target(1, A, "32M");
    requireChap();
    GuestDavit.define(
        "password",
        BLOCK,
        source(A, 1, Map.of("chapAuthSession", true, "secretRef", Map.of("name", "wrong"))));
    GuestDavit.define("unknown", BLOCK, source(A1, 1, Map.of()));
    GuestDavit.define("dead", BLOCK, source(A, 1, Map.of("targetPortal", "10.78.0.9")));

    assertRefused(
        ErrorKind.DENIED,
        "CHAP user name or password is wrong",
        () -> GuestDavit.mount("password"));
    assertRefused(ErrorKind.NOT_FOUND, "has no target " + A1, () -> GuestDavit.mount("unknown"));
    assertRefused(
        ErrorKind.UNAVAILABLE,
        "portal 10.78.0.9:3260 does not answer",
        () -> GuestDavit.mount("dead"));
  }

  @Test
  void aDiskThatHoldsSomethingElseIsLeftByteForByte() {
    target(1, A);
    Path partitioned = lun(1, 1, "partitioned", "32M");
    Path foreign = lun(1, 2, "foreign", "32M");
    // One partition of 16 MiB, from sector 2048.
    Shell.bash(
        "{ printf '\\0\\0\\0\\0\\x83\\0\\0\\0\\0\\x08\\0\\0\\0\\x80\\0\\0'; head -c 48 /dev/zero; printf '\\x55\\xaa'; }"
            + " | dd of=%s bs=1 seek=446 conv=notrunc status=none; mkfs.ext2 -q -F %s"
                .formatted(partitioned, foreign));
    String before = md5(partitioned) + md5(foreign);
    GuestDavit.define("partitioned", FILESYSTEM, source(A, 1, Map.of()));
    GuestDavit.define("foreign", FILESYSTEM, source(A, 2, Map.of()));

    assertRefused(ErrorKind.INVALID, "partition table", () -> GuestDavit.mount("partitioned"));
    assertRefused(ErrorKind.INVALID, "holds ext2", () -> GuestDavit.mount("foreign"));

    assertThat(md5(partitioned) + md5(foreign)).isEqualTo(before);
  }

  @Test
  void aPluginThatOnlyProvisionsHasItsVolumesMounted() {
    target(1, A, "32M");
    GuestDavit.provision("leased", "array", Map.of("iqn", A), FILESYSTEM);
    Guest.bash("test -e " + ArrayPlugin.LEASE);

    GuestDavit.mount("leased");
    Guest.bash("echo from the guest >/mnt/leased/note");
    GuestDavit.unmount("leased");
    GuestDavit.delete("leased");

    assertThat(Shell.bash("debugfs -R 'cat note' " + disks.resolve("1-1")))
        .isEqualTo("from the guest");
    Guest.bash("test ! -e " + ArrayPlugin.LEASE);
  }

  @Test
  void doctorReportsStoppedDaemons() {
    assertThat(GuestDavit.diagnose())
        .noneMatch(problem -> problem.matches(".*(iscsid|multipathd).*"));

    Guest.bash("iscsiadm -k 0; multipathd shutdown");
    try {
      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () ->
                  assertThat(String.join("\n", GuestDavit.diagnose()))
                      .contains("iscsid is not running", "multipathd is not running"));
    } finally {
      Guest.bash(
          "while pidof iscsid multipathd; do sleep 0.2; done; iscsid; multipathd; until multipathd show daemon; do sleep 0.2; done");
    }
  }

  private static Map<String, Object> source(String iqn, int lun, Map<String, Object> more) {
    Map<String, Object> source =
        new HashMap<>(Map.of("targetPortal", PORTAL, "iqn", iqn, "lun", lun));
    source.putAll(more);
    return source;
  }

  private void target(int tid, String iqn, String... sizes) {
    tgtadm("target --op new --tid " + tid + " --targetname " + iqn);
    tgtadm("target --op bind --tid " + tid + " --initiator-address ALL");
    for (int number = 1; number <= sizes.length; number++) {
      lun(tid, number, tid + "-" + number, sizes[number - 1]);
    }
  }

  private Path lun(int tid, int number, String name, String size) {
    Path file = disks.resolve(name);
    Shell.bash("truncate -s " + size + " " + file);
    tgtadm(
        "logicalunit --op new --tid %d --lun %d --backing-store %s".formatted(tid, number, file));
    return file;
  }

  private static void requireChap() {
    tgtadm("account --op new --user array --password " + Target.PASSWORD);
    tgtadm("account --op bind --tid 1 --user array");
  }

  private static void tgtadm(String arguments) {
    Target.server("tgt.sh", "exec tgtadm --lld iscsi --mode " + arguments);
  }

  private static String md5(Path file) {
    return Shell.bash("md5sum <" + file);
  }
}
