package io.davit.lab.gluster;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.Sizes;
import io.davit.lab.support.Archive;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A class and a claim from Kubernetes 1.25, through the command line. */
class HeketiClaimTest {
  private final HeketiStandIn heketi = HeketiStandIn.builder().realGluster().start();
  private final Set<String> before = Gluster.volumes();
  private final Path folder = Gluster.scratch();
  private final Archive davit = new Archive(folder.resolve("home"));

  @AfterEach
  void nothingIsLeft() {
    heketi.close();
    assertThat(heketi.volumes()).isEmpty();
    assertThat(Gluster.volumes()).isEqualTo(before);
    assertThat(Gluster.mountsBelow(folder)).isEmpty();
    assertThat(davit.run("get", "volumes", "-o", "json").ok()).doesNotContain("glusterfs");
    assertThat(davit.run("get", "endpoints").ok()).doesNotContain("glusterfs-dynamic");
  }

  @Test
  void aReplicatedClaimIsProvisionedMountedGrownAndDeleted() {
    davit
        .apply(
            GlusterManifests.heketiClass(heketi, Map.of("volumeoptions", "network.ping-timeout 9"))
                + GlusterManifests.claim("data", "1Gi"))
        .ok();
    String name = heketi.volumes().get(0).name();
    assertThat(Gluster.cli("volume info " + name)).contains("1 x 3 = 3", "network.ping-timeout: 9");
    assertThat(davit.run("get", "endpoints").ok()).contains("glusterfs-dynamic", "10.77.0.13");

    Path first = folder.resolve("first");
    Path second = folder.resolve("second");
    davit.run("mount", "data", first.toString()).ok();
    Gluster.writeAs(2000, first, "proof").ok();
    assertThat(Gluster.writeAs(2001, first, "intruder").err()).contains("Permission denied");

    // Another home has a Gluster client of its own, so the file must come from the servers.
    Archive otherHost = new Archive(folder.resolve("other"));
    otherHost
        .apply(
            davit.run("get", "volumes", "-o", "yaml").ok()
                + "\n"
                + GlusterManifests.claim("data", "1Gi"))
        .ok();
    otherHost.run("mount", "data", second.toString(), "--read-only").ok();
    assertThat(second.resolve("proof")).hasContent("kept");
    assertThat(Gluster.writeAs(2000, second, "more").err()).contains("Read-only");
    otherHost.run("unmount", second.toString()).ok();

    assertThat(Gluster.sizeOf(first)).isEqualTo(Sizes.GIB);
    davit.run("expand", "data", "2500M").ok();
    Gluster.until(() -> Gluster.sizeOf(first) == 3 * Sizes.GIB);
    assertThat(first.resolve("proof")).hasContent("kept");

    davit.run("unmount", first.toString()).ok();
    davit.run("delete", "claim", "data").ok();
    assertThat(first).doesNotExist();
    assertThat(Gluster.bricks(2, name)).doesNotExist();
  }

  @Test
  void aKilledProvisionExpandOrDeleteIsHealedByRunningItAgain() throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("claim.yaml"),
            GlusterManifests.heketiClass(heketi, Map.of("volumetype", "replicate:1"))
                + GlusterManifests.claim("data", "1Gi"));
    killAndRepeat("apply", "-f", file.toString());
    assertThat(heketi.volumes()).hasSize(1);
    String name = heketi.volumes().get(0).name();
    assertThat(davit.run("get", "claims").ok()).contains("Bound");

    killAndRepeat("expand", "data", "2Gi");
    assertThat(heketi.volumes().get(0).sizeGib()).isEqualTo(2);
    assertThat(Gluster.cli("volume info " + name)).contains("Number of Bricks: 2");
    assertThat(davit.run("get", "claims").ok()).contains("2Gi");

    killAndRepeat("delete", "claim", "data");
  }

  /** Kills the command while Heketi runs its job, and repeats it while that job still runs. */
  private void killAndRepeat(String... command) {
    heketi.jobs().hold();
    try (Shell.Running killed = davit.start(command)) {
      Gluster.until(() -> heketi.jobs().inFlight() == 1 || !killed.process().isAlive());
      assertThat(killed.process().isAlive()).as(killed.output()).isTrue();
    }
    heketi.clearRequests();
    Shell.Running again = davit.start(command);
    Gluster.until(() -> heketi.count("GET /operations/pending") >= 2 || !again.process().isAlive());
    heketi.jobs().release();
    again.finish().ok();
  }
}
