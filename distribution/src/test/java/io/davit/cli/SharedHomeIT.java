package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.Sizes;
import io.davit.core.internal.catalog.Catalog;
import io.davit.core.internal.catalog.CatalogDiagnostics;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import io.davit.standin.heketi.HeketiVolume;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Real processes on one home, with the GlusterFS jar and the Heketi stand-in. */
class SharedHomeIT {
  @TempDir Path folder;
  private final HeketiStandIn heketi = HeketiStandIn.builder().start();
  private Archive davit;

  @BeforeEach
  void chooseHome() {
    davit = new Archive(folder.resolve("home"));
  }

  @AfterEach
  void stop() {
    heketi.close();
  }

  private String manifest(String claim) throws IOException {
    String text =
        """
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: gluster}
        provisioner: kubernetes.io/glusterfs
        allowVolumeExpansion: true
        parameters: {resturl: "%s", restuser: admin, restuserkey: %s}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: %s}
        spec: {storageClassName: gluster, accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}
        """
            .formatted(heketi.url(), HeketiStandIn.KEY, claim);
    return Files.writeString(folder.resolve(claim + ".yaml"), text).toString();
  }

  private List<VolumeObject> volumes() {
    try (Catalog catalog = new Catalog(davit.home())) {
      assertThat(CatalogDiagnostics.problems(catalog)).isEmpty();
      return catalog.volumes();
    }
  }

  @Test
  void twentyProcessesLoseNothingAndShareNoGroupId() throws IOException {
    // Two processes each for the first four claims, and no catalog when they start.
    List<String> files = new ArrayList<>();
    for (int i = 0; i < 20; i++) {
      files.add(manifest("claim-" + i % 16));
    }

    List<Shell.Running> running =
        files.stream().map(file -> davit.start("apply", "-f", file)).toList();
    running.stream().map(Shell.Running::finish).toList().forEach(Shell.Result::ok);

    List<VolumeObject> volumes = volumes();
    assertThat(volumes.stream().map(VolumeObject::claim).distinct()).hasSize(16);
    assertThat(
            volumes.stream().mapToInt(volume -> volume.groupId().orElseThrow()).sorted().toArray())
        .isEqualTo(IntStream.range(2000, 2016).toArray());
    assertThat(heketi.volumes()).hasSize(16);
  }

  @Test
  void fiftyClaimsInFiveProcessesNeverPassOvercommit() throws IOException {
    long size = Files.getFileStore(folder).getTotalSpace() / 12;
    List<String> files = new ArrayList<>();
    for (int process = 0; process < 5; process++) {
      StringBuilder text =
          new StringBuilder(
              "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: thin}, provisioner: local.davit.io, parameters: {overcommit: '2'}}");
      for (int i = 0; i < 10; i++) {
        text.append(
            "\n---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: c%d-%d}, spec: {storageClassName: thin, accessModes: [ReadWriteOnce], resources: {requests: {storage: '%d'}}}}"
                .formatted(process, i, size));
      }
      files.add(Files.writeString(folder.resolve(process + ".yaml"), text).toString());
    }

    List<Shell.Running> running =
        files.stream().map(file -> davit.start("apply", "-f", file)).toList();
    List<Shell.Result> results = running.stream().map(Shell.Running::finish).toList();

    assertThat(volumes()).hasSize(24);
    assertThat(davit.home().resolve("plugins/local/volumes").toFile().list()).hasSize(24);
    assertThat(results).anyMatch(result -> result.err().contains("the largest room on offer"));
  }

  @Test
  void aKilledCommandIsHealedByRunningItAgain() throws IOException {
    killThenRepeat("apply", "-f", manifest("data"));
    assertThat(heketi.volumes()).hasSize(1);
    assertThat(volumes()).extracting(VolumeObject::phase).containsExactly("Bound");

    killThenRepeat("expand", "data", "3Gi");
    assertThat(heketi.volumes()).extracting(HeketiVolume::sizeGib).containsExactly(3L);
    assertThat(volumes()).extracting(VolumeObject::capacityBytes).containsExactly(3 * Sizes.GIB);

    killThenRepeat("delete", "claim", "data");
    assertThat(heketi.volumes()).isEmpty();
    assertThat(volumes()).isEmpty();
    assertThat(davit.run("get", "endpoints").ok()).isEmpty();
  }

  /** Sends SIGKILL while Heketi works on the command's job, which then ends unobserved. */
  private void killThenRepeat(String... arguments) {
    heketi.jobs().hold();
    try (Shell.Running first = davit.start(arguments)) {
      await()
          .atMost(Duration.ofMinutes(2))
          .until(() -> heketi.jobs().inFlight() == 1 || !first.process().isAlive());
      assertThat(first.process().isAlive()).as(first.output()).isTrue();
    }
    try (Catalog catalog = new Catalog(davit.home())) {
      assertThat(CatalogDiagnostics.problems(catalog)).hasSize(1);
    }
    heketi.jobs().release();
    davit.run(arguments).ok();
  }

  @Test
  void aMissingJarIsNamedAndPuttingItBackIsEnough() throws IOException {
    Path plugins = Files.createDirectory(folder.resolve("plugins"));
    String[] apply = {"--plugins", plugins.toString(), "apply", "-f", manifest("data")};
    assertThat(davit.run(apply).failed(1)).contains("kubernetes.io/glusterfs", plugins.toString());

    Files.copy(
        Archive.PLUGINS.resolve("davit-glusterfs.jar"), plugins.resolve("davit-glusterfs.jar"));

    Shell.Result verbose =
        davit.run(
            Stream.concat(Stream.of("-v", "--log-format", "json"), Stream.of(apply))
                .toArray(String[]::new));
    assertThat(verbose.ok()).contains("claim default/data bound");
    assertThat(verbose.err())
        .containsPattern("(?m)^\\{\"time\":\".*\"level\":\"DEBUG\".*}$")
        .doesNotContain(HeketiStandIn.KEY);
  }
}
