package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.objects.Json;
import io.davit.lab.support.Archive;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.InProcess;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.Fault;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * {@code davit audit} on a catalog, and the refusals of {@code davit migrate} that need no cluster.
 */
class AuditIT {
  private final HeketiStandIn heketi = HeketiStandIn.builder().start();

  @TempDir Path folder;

  @AfterEach
  void stopHeketi() {
    heketi.close();
  }

  private Shell.Result davit(String... words) {
    return InProcess.run(
        Stream.concat(
                Stream.of(
                    "--home",
                    folder.resolve("home").toString(),
                    "--plugins",
                    Archive.PLUGINS.toString()),
                Stream.of(words))
            .toList());
  }

  private Shell.Result apply(String manifests) throws IOException {
    return davit("apply", "-f", Files.writeString(folder.resolve("in.yaml"), manifests).toString());
  }

  private Shell.Result applyGluster() throws IOException {
    return apply(
        GlusterManifests.heketiClass(heketi, Map.of()) + GlusterManifests.claim("shared", "1Gi"));
  }

  private String volumeOf(String claim) {
    return Json.parse(davit("get", "claim", claim, "-o", "json").ok())
        .at("/spec/volumeName")
        .asText();
  }

  @Test
  void anEmptyHomeIsClean() {
    assertThat(davit("audit").ok()).isEqualTo("clean: 0 confirmed\n");
  }

  @Test
  void aForgottenVolumeIsUnreferenced() throws IOException {
    apply(
            Files.readString(Archive.ROOT.resolve("examples/quickstart.yaml"))
                .replace("allowVolumeExpansion: true", "reclaimPolicy: Retain"))
        .ok();
    applyGluster().ok();
    heketi.addVolume("someone_elses", 1);
    assertThat(davit("audit").ok()).isEqualTo("clean: 2 confirmed\n");

    String volume = volumeOf("data");
    davit("delete", "claim", "data").ok();
    assertThat(davit("audit").ok()).isEqualTo("clean: 2 confirmed\n");
    davit("delete", "volume", volume).ok();

    Shell.Result result = davit("audit");
    result.failed(1);
    assertThat(result.out())
        .containsPattern("unreferenced +local +" + volume)
        .endsWith("not clean: 1 confirmed, 1 unreferenced\n");
  }

  @Test
  void aBackEndThatRefusesIsNoLossButOneThatDeniesTheVolumeIs() throws IOException {
    applyGluster().ok();
    davit("delete", "class", "gluster").ok();
    heketi.inject(Fault.answer("GET .*", 401, "Invalid JWT token").times(100));
    Shell.Result blind = davit("audit", "-o", "json");
    blind.failed(1);
    assertThat(Json.parse(blind.out()).findValuesAsText("finding"))
        .containsExactly("unreachable", "unreachable");

    heketi.clearFaults();
    heketi.inject(Fault.answer("GET /volumes/.+", 404, "Id not found").times(100));
    JsonNode report = Json.parse(davit("audit", "-o", "json").out());

    assertThat(report.path("clean").asBoolean(true)).isFalse();
    assertThat(report.findValuesAsText("finding")).containsExactly("missing");
    assertThat(report.at("/findings/0/name").asText()).isEqualTo(volumeOf("shared"));
    assertThat(heketi.count("DELETE .*")).isZero();
  }

  @Test
  void aVolumeWhoseProvisioningWasCutShortIsUndecided() throws IOException {
    heketi.jobs().hold();
    Archive archive = new Archive(folder.resolve("home"));
    String manifests =
        GlusterManifests.heketiClass(heketi, Map.of()) + GlusterManifests.claim("shared", "1Gi");
    try (Shell.Running killed = Shell.start(archive.command("apply", "-f", "-"), manifests)) {
      await()
          .atMost(Duration.ofMinutes(2))
          .untilAsserted(() -> assertThat(heketi.jobs().inFlight()).as(killed::output).isOne());
    }
    heketi.jobs().release();
    await().atMost(Duration.ofMinutes(1)).until(() -> heketi.jobs().inFlight() == 0);

    assertThat(davit("audit").ok()).endsWith("clean: 0 confirmed, 1 undecided\n");

    applyGluster().ok();
    assertThat(davit("audit").ok()).isEqualTo("clean: 1 confirmed\n");
  }

  @ParameterizedTest
  @CsvSource({
    "migrate --apply --rollback, either --apply or --rollback",
    "migrate --apply -o yaml, -o yaml prints",
    "migrate --davit-namespace Big, is not a namespace",
    "migrate, absent.kubeconfig",
    "audit, absent.kubeconfig"
  })
  void badUsageIsRefusedBeforeAnyClusterIsContacted(String words, String message) {
    String absent = " --kubeconfig=" + folder.resolve("absent.kubeconfig");

    assertThat(davit((words + absent).split(" ", -1)).failed(2)).contains(message);
  }
}
