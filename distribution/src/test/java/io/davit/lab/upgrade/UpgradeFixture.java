package io.davit.lab.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.lab.support.Archive;
import io.davit.lab.support.GlusterManifests;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** Both builds on one home, and a Heketi stand-in whose key is given inline. */
abstract class UpgradeFixture {
  final Path folder = Archive.labState(UUID.randomUUID().toString().substring(0, 8));
  final Path home = folder.resolve("home");
  final Build released = Build.released(home);
  final Build current = Build.current(home);
  final HeketiStandIn heketi = HeketiStandIn.builder().start();
  final Map<String, String> inlineKey =
      Map.of("resturl", heketi.url(), "restuser", "admin", "restuserkey", HeketiStandIn.KEY);
  final String glusterClass = GlusterManifests.storageClass("glusterfs.davit.io", inlineKey);

  @BeforeEach
  void createFolder() throws IOException {
    Files.createDirectory(folder);
  }

  @AfterEach
  void stopHeketi() {
    heketi.close();
  }

  static void eventually(ThrowingRunnable check) {
    await().atMost(Duration.ofSeconds(90)).untilAsserted(check);
  }

  /** Kills a process whose job Heketi holds, then lets Heketi make the volume. */
  void killDuringItsJob(Shell.Running process) {
    try (process) {
      eventually(() -> assertThat(heketi.jobs().inFlight()).as(process::output).isOne());
    }
    heketi.jobs().release();
    eventually(() -> assertThat(heketi.jobs().inFlight()).isZero());
  }

  static String claim(String name, String className, String volumeMode) {
    return """
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: %s}
        spec: {storageClassName: %s, volumeMode: %s, accessModes: [ReadWriteOnce], resources: {requests: {storage: 64Mi}}}
        """
        .formatted(name, className, volumeMode);
  }

  static String storageClass(String name, String provisioner, String parameters) {
    return """
        ---
        apiVersion: storage.k8s.io/v1
        kind: StorageClass
        metadata: {name: %s}
        provisioner: %s
        allowVolumeExpansion: true
        parameters: {%s}
        """
        .formatted(name, provisioner, parameters);
  }
}
