package io.davit.lab.iscsi;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.VolumeMode;
import io.davit.lab.support.Guest;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Raw devices behind two portals, with both target hosts managed over SSH. */
class RawBlockTest extends LabCase {
  @ParameterizedTest
  @EnumSource
  void aDeviceOutlivesALostPathAndARestartAndGrows(Target target) throws IOException {
    Map<String, String> parameters = target.parameters();
    parameters.putAll(target.sshParameters());
    parameters.put("portals", target.portal + "," + target.secondPortal);
    GuestDavit.provision("raw", "iscsi", parameters, VolumeMode.BLOCK);
    GuestDavit.setAttribute("raw", "initiatorName", "iqn.2026-01.test.davit:Capital");

    assertThat(GuestDavit.mount("raw")).isEmpty();
    assertThat(Guest.bash("ls /sys/block/dm-*/slaves").lines()).hasSize(2);
    assertThat(Guest.bash("stat -c %t /mnt/raw")).isEqualTo(Guest.bash("stat -c %t /dev/dm-*"));
    String sum = write("/mnt/raw");
    try (Writer writer = new Writer("/mnt/raw")) {
      if (target == Target.LIO) {
        GuestDavit.expand("raw", 64 * Sizes.MIB);
        GuestDavit.expandOnNode("raw");
        assertThat(size()).isEqualTo(64 * Sizes.MIB);
      } else {
        assertRefused(ErrorKind.IN_USE, "in use", () -> GuestDavit.expand("raw", 64 * Sizes.MIB));
        loseActivePath(writer);
      }
      writer.awaitMoreWrites();
    }

    target.restart();
    await()
        .atMost(Duration.ofSeconds(90))
        .ignoreExceptions()
        .untilAsserted(() -> assertThat(checksum("/mnt/raw")).isEqualTo(sum));
    GuestDavit.unmount("raw");

    if (target == Target.TGT) {
      growAndMountWithAPortalDown(target, sum);
    }
    GuestDavit.delete("raw");
  }

  private static void growAndMountWithAPortalDown(Target target, String sum) {
    GuestDavit.expand("raw", 64 * Sizes.MIB);
    GuestDavit.setAttribute("raw", "portals", target.portal + ":3261");
    assertThat(GuestDavit.mount("raw"))
        .anySatisfy(notice -> assertThat(notice).contains(":3261 does not answer"))
        .anySatisfy(notice -> assertThat(notice).contains("through 1 of its 2 portals"));
    assertThat(size()).isEqualTo(64 * Sizes.MIB);
    assertThat(checksum("/mnt/raw")).isEqualTo(sum);
    GuestDavit.unmount("raw");
  }

  /** Moves the writes to the second link, and cuts that. */
  private static void loseActivePath(Writer writer) {
    String disk =
        Guest.bash(
            """
            session=$(grep -l 10.78.1.1 /sys/class/iscsi_session/*/device/connection*/iscsi_connection/*/persistent_address)
            ls ${session%%/connection*}/target*/*:1/block
            """);
    Guest.bash(
        """
        map=$(cat /sys/block/dm-*/dm/name)
        group=$(multipathd show map "$map" topology | grep -E ' sd[a-z]+ ' | grep -n ' %s ' | cut -d: -f1)
        multipathd switchgroup map "$map" group "$group"
        """
            .formatted(disk));
    String writes = "awk '{ print $5 }' /sys/block/" + disk + "/stat";
    String before = Guest.bash(writes);
    writer.awaitMoreWrites();
    assertThat(Guest.bash(writes)).as("writes on the second path").isNotEqualTo(before);
    Target.server("san.sh", "cut");
    try {
      writer.awaitMoreWrites();
      assertThat(Guest.bash("cat /sys/block/" + disk + "/device/state")).isNotEqualTo("running");
    } finally {
      Target.server("san.sh", "mend");
    }
  }

  private static long size() {
    return Long.parseLong(Guest.bash("blockdev --getsize64 /mnt/raw"));
  }
}
