package io.davit.lab.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Sizes;
import io.davit.cli.Main;
import io.davit.core.internal.objects.Json;
import io.davit.lab.support.Archive;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.Guest;
import io.davit.lab.support.GuestJvm;
import io.grpc.Status;
import java.io.IOException;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** {@code davit csi} in the guest, on LIO with mutual CHAP, driven by a CSI client outside it. */
class CsiLifeCycleTest extends LabCase {
  private static final String HOME = "/run/csi-home";
  private static final String SOCKET = "/run/csi.sock";

  private static CsiClient csi;

  @BeforeAll
  static void serve() {
    applySecret("chap");
    String[] command = {
      "--home",
      HOME,
      "--plugins",
      Archive.PLUGINS.toString(),
      "csi",
      "--plugin",
      "iscsi",
      "--endpoint",
      "unix://" + SOCKET,
      // The checks are slow in the emulated guest, and only the full run needs them.
      FULL ? "--http=127.0.0.1:9871" : "--no-checks"
    };
    GuestJvm.run(
        () -> {
          PrintWriter log = new PrintWriter(new OutputStreamWriter(System.err, UTF_8), true);
          new Thread(() -> Main.run(log, log, command)).start();
        });
    Path here = Archive.labState("iscsi-csi.sock");
    Target.server("guest.sh", "forward " + here + " " + SOCKET);
    csi = new CsiClient(here).awaitReady();
  }

  private static void applySecret(String name) {
    ObjectNode secret = Json.object().put("apiVersion", "v1").put("kind", "Secret");
    secret.putObject("metadata").put("name", name);
    Target.secrets().get(name).forEach(secret.putObject("stringData")::put);
    GuestJvm.davit(HOME, secret.toString(), "apply", "-f", "-").ok();
  }

  @AfterAll
  static void stop() {
    csi.close();
    Guest.bash("rm " + SOCKET);
  }

  @Test
  void aVolumeIsCreatedAttachedMountedGrownAndRemoved() {
    Path staging = Path.of("/mnt/csi-staging");
    Path target = Path.of("/mnt/csi-writer");
    Path reader = Path.of("/mnt/csi-reader");
    String node = csi.nodeId();
    assertThat(node).contains("/iqn.");
    CsiClient.Handle created =
        csi.create(
            "CSI-Disk",
            32 * Sizes.MIB,
            CsiClient.fileSystem("ext4", "noatime"),
            Target.LIO.parameters(),
            Map.of());
    CsiClient.Handle volume = created.attach(node, false);
    assertThat(
            CsiClient.statusOf(() -> created.attach("other/iqn.2020-01.test:other", false))
                .getCode())
        .isEqualTo(Status.Code.FAILED_PRECONDITION);

    volume.stage(staging);
    volume.publish(staging, target, false);
    volume.publish(staging, reader, true);
    String sum = write(target + "/data");
    assertThat(checksum(reader + "/data")).isEqualTo(sum);
    assertThat(Guest.run("touch " + reader + "/other").failed(1)).contains("Read-only");

    assertThat(volume.expand(96 * Sizes.MIB).getNodeExpansionRequired()).isTrue();
    assertThat(volume.expandOnNode(target)).isEqualTo(96 * Sizes.MIB);
    assertThat(volume.stats(target).getUsage(0).getTotal()).isGreaterThan(64 * Sizes.MIB);
    assertThat(checksum(target + "/data")).isEqualTo(sum);

    volume.unpublish(reader);
    volume.unpublish(target);
    volume.unstage(staging);
    assertThat(sessions()).isEmpty();
    volume.detach(node);
    volume.delete();
    assertThat(csi.listedIds()).isEmpty();
  }

  @Test
  @EnabledIfEnvironmentVariable(named = "LAB_FULL", matches = "1")
  void aLostPathIsReportedAndLoggedInAgainUnderAWriter() throws IOException {
    Path staging = Path.of("/mnt/paths-staging");
    Path target = Path.of("/mnt/paths");
    applySecret("ssh");
    Map<String, String> parameters = Target.TGT.parameters();
    parameters.put("portals", Target.TGT.portal + "," + Target.TGT.secondPortal);
    String node = csi.nodeId();
    CsiClient.Handle volume =
        csi.create("paths", 32 * Sizes.MIB, CsiClient.fileSystem("ext4"), parameters, Map.of())
            .attach(node, false);
    volume.stage(staging);
    volume.publish(staging, target, false);
    awaitLostPaths(0);

    try (Writer writer = new Writer(target + "/busy")) {
      Target.server("san.sh", "cut");
      try {
        awaitLostPaths(1);
        // With its session ended, iscsid no longer brings the path back.
        Guest.bash("iscsiadm -m node -p " + Target.TGT.secondPortal + " --logout");
        assertThat(sessions()).hasSize(1);
      } finally {
        Target.server("san.sh", "mend");
      }
      awaitLostPaths(0);
      assertThat(Guest.bash("ls /sys/block/dm-*/slaves").lines()).hasSize(2);
      writer.awaitMoreWrites();
    }
    assertThat(metrics()).containsPattern("davit_mount_failures_total\\{.*} 0.0");

    volume.unpublish(target);
    volume.unstage(staging);
    volume.detach(node);
    volume.delete();
  }

  private static void awaitLostPaths(int count) {
    await()
        .atMost(Duration.ofMinutes(3))
        .pollInterval(Duration.ofSeconds(2))
        .untilAsserted(
            () ->
                assertThat(metrics())
                    .containsPattern("davit_mount_paths\\{.*} 2.0")
                    .containsPattern("davit_mount_paths_lost\\{.*} " + count + ".0"));
  }

  private static String metrics() {
    return Guest.bash(
        "exec 3<>/dev/tcp/127.0.0.1/9871; printf 'GET /metrics HTTP/1.0\\r\\n\\r\\n' >&3; grep ^davit_ <&3");
  }
}
