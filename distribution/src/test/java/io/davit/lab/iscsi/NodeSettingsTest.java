package io.davit.lab.iscsi;

import static io.davit.api.VolumeMode.FILESYSTEM;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.lab.support.Guest;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** The real open-iscsi and multipathd, with settings that other distributions have. */
class NodeSettingsTest extends LabCase {
  @Test
  @EnabledIfEnvironmentVariable(named = "LAB_FULL", matches = "1")
  void aHostThatMapsEveryDiskAndQueuesForEverStillUnmountsWithNoPath() {
    Map<String, String> parameters = Target.TGT.parameters();
    parameters.put("portals", Target.TGT.secondPortal);
    GuestDavit.provision("data", "iscsi", parameters, FILESYSTEM);
    configureMultipath("defaults {\n find_multipaths no\n no_path_retry queue\n}");
    try {
      GuestDavit.mount("data");
      assertThat(Guest.bash("findmnt -no SOURCE /mnt/data")).startsWith("/dev/mapper/");
      Guest.bash("head -c 1M /dev/urandom >/mnt/data/unsynced");
      Target.server("san.sh", "cut");
      await()
          .atMost(Duration.ofMinutes(3))
          .until(() -> !Guest.bash("cat /sys/class/iscsi_session/*/state").equals("LOGGED_IN"));

      assertThat(GuestDavit.unmount("data")).anyMatch(notice -> notice.contains("every path"));
    } finally {
      Target.server("san.sh", "mend");
      configureMultipath("");
    }
    GuestDavit.delete("data");
  }

  @Test
  void aRecordThatADiscoveryLeftIsBorrowedAndGivenBack() {
    GuestDavit.provision("data", "iscsi", Target.TGT.parameters(), FILESYSTEM);
    GuestDavit.run(
        davit -> davit.attach(GuestDavit.volume("data"), davit.node().id("iscsi"), false));
    String discovery = "iscsiadm -m discoverydb -t sendtargets -p " + Target.TGT.portal;
    Guest.bash(discovery + " --discover; iscsiadm -m node -o update -n node.startup -v automatic");
    String show = "iscsiadm -m node -o show --show";
    String before = Guest.bash(show);

    GuestDavit.mount("data");
    assertThat(Guest.bash(show)).contains("node.startup = automatic", "node.session.scan = auto");
    assertThat(Guest.bash("ls /sys/class/scsi_device").lines())
        .as("tgt's LUN 0 is not scanned")
        .hasSize(1);
    GuestDavit.unmount("data");

    assertThat(sessions()).isEmpty();
    assertThat(Guest.bash(show)).isEqualTo(before);
    Guest.bash(discovery + " -o delete");
    GuestDavit.delete("data");
  }

  private static void configureMultipath(String settings) {
    Guest.bash("echo '" + settings + "' >/etc/multipath.conf; multipathd reconfigure");
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () ->
                Guest.run("multipathd show config").out().contains("find_multipaths \"strict\"")
                    == settings.isEmpty());
  }
}
