package io.davit.lab.iscsi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Sizes;
import io.davit.cli.Main;
import io.davit.core.internal.objects.Json;
import io.davit.lab.support.Archive;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.Guest;
import io.davit.lab.support.GuestJvm;
import io.grpc.Status;
import java.io.OutputStreamWriter;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** {@code davit csi} in the guest, on LIO with mutual CHAP, driven by a CSI client outside it. */
class CsiLifeCycleTest extends LabCase {
  private static final String HOME = "/run/csi-home";
  private static final String SOCKET = "/run/csi.sock";

  private static CsiClient csi;

  @BeforeAll
  static void serve() {
    ObjectNode secret = Json.object().put("apiVersion", "v1").put("kind", "Secret");
    secret.putObject("metadata").put("name", "chap");
    Target.secrets().get("chap").forEach(secret.putObject("stringData")::put);
    GuestJvm.davit(HOME, secret.toString(), "apply", "-f", "-").ok();
    String[] command = {
      "--home",
      HOME,
      "--plugins",
      Archive.PLUGINS.toString(),
      "csi",
      "--plugin",
      "iscsi",
      "--endpoint",
      "unix://" + SOCKET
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
}
