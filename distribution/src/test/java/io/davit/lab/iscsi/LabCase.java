package io.davit.lab.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.lab.support.Guest;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;

/** After each test, nothing may be left on the node or on either target host. */
abstract class LabCase {
  /** Whether to run the tests of copies in full, which is slow. */
  static final boolean FULL = "1".equals(System.getenv("LAB_FULL"));

  private static final String LEFT_IN_GUEST =
      """
      shopt -s nullglob
      printf '%s\\n' /sys/class/iscsi_session/* /sys/block/{sd,dm-}* /etc/iscsi/{nodes,ifaces,send_targets}/* \\
        /sys/kernel/config/target/{iscsi/iqn.*,core/fileio_*/*-*} /run/pool/* /etc/systemd/system/{,*/}davit-*
      """;

  @AfterEach
  void nothingIsLeft() {
    String inGuest = Guest.bash(LEFT_IN_GUEST);
    String onTgt = Target.leftOnTgt();
    if (!(inGuest + onTgt).isEmpty()) {
      // One failure should not fail every later test.
      Guest.run(
          """
          set +e
          dmesg | tail -n 100 >>$LAB_STATE/share/kernel.log
          findmnt -rno TARGET | grep -E '^/mnt/|/staging/' | xargs -r umount -l
          multipath -F; iscsiadm -m session --logout; rm -rf /etc/iscsi/{nodes,ifaces,send_targets}/*
          cd /sys/kernel/config/target && find iscsi -depth -path '*/acls/*' -type l -delete
          find iscsi -type l -delete; find iscsi/iqn.* core/fileio_* -depth -type d -exec rmdir {} +
          rm -f /run/pool/* /etc/systemd/system/{,*/}davit-*
          """);
      Target.server(
          "tgt.sh",
          "exec sh -c 'rm -f %s/* %s/*.* /etc/tgt/conf.d/*'"
              .formatted(Target.TGT_POOL, Target.EXT4_POOL));
      Target.TGT.restart();
    }
    assertThat(inGuest).as("left in the guest").isEmpty();
    assertThat(onTgt).as("left on the tgt host").isEmpty();
  }

  /** Writes 4 MiB of random data at the start of a file or device, and returns its checksum. */
  static String write(String path) {
    return Guest.bash(
        "head -c 4M /dev/urandom >/run/data; dd if=/run/data of=%s bs=1M conv=notrunc,fsync status=none; md5sum </run/data"
            .formatted(path));
  }

  /** Reads that data from the target, not from the page cache. */
  static String checksum(String path) {
    return Guest.bash("dd if=%s bs=1M count=4 iflag=direct status=none | md5sum".formatted(path));
  }

  static long fileSystemMebibytes(String path) {
    return Long.parseLong(Guest.bash("df --output=size -m " + path + " | tail -n 1"));
  }

  /** Returns the target of each session. */
  static List<String> sessions() {
    return Guest.run("cat /sys/class/iscsi_session/*/targetname").out().lines().toList();
  }

  static void assertRefused(ErrorKind kind, String text, ThrowingCallable call) {
    assertThatThrownBy(call)
        .hasMessageContaining(text)
        .isInstanceOfSatisfying(
            StorageException.class, e -> assertThat(e.kind()).as(e.getMessage()).isEqualTo(kind));
  }
}
