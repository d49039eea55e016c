package io.davit.lab.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.PluginJars;
import io.davit.lab.support.SnapshotSupport;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Snapshots while the CRDs, the controller's rights and the controller itself come and go. */
class SnapshotUpheavalsTest extends SnapshotFixture {
  @Test
  void theControllerFollowsTheCrdsAndItsRightsWithoutARestart() {
    String rules = role();
    setRole(rules.replace("snapshot.storage.k8s.io", "none.example.com"));
    try (Replica controller = new Replica().ready()) {
      String plain = storageClass("plain", LOCAL, "");
      eventually(() -> assertThat(controller.log()).contains("until the cluster has their CRDs"));

      SnapshotSupport first = SnapshotSupport.install();
      try (first) {
        eventually(() -> assertThat(controller.log()).contains("upgrade the chart"));
        claim("data", plain);
        bound("data");
        snapshot("early", "data", snapshotClass(LOCAL, "Delete"));
        setRole(rules);
        ready("early");
        deleteAndWait(ApiResource.SNAPSHOT, "early");
      }
      eventually(
          () -> assertThat(lines(controller, "until the cluster has their CRDs")).isEqualTo(2));
      claim("clone", plain, with(fromClaim("data")));
      bound("clone");

      SnapshotSupport second = SnapshotSupport.install();
      try (second) {
        snapshot("late", "data", snapshotClass(LOCAL, "Delete"));
        ready("late");
        deleteSnapshots();
        awaitNothingLeft();
        // From the CRDs' removal to the controller's next look, its client reports the lost
        // watches.
        assertThat(controller.log().lines().filter(line -> line.matches(".*(WARN|ERROR).*")))
            .filteredOn(line -> !line.matches(".*WatchManager.*code=404.*"))
            .singleElement()
            .asString()
            .contains("upgrade the chart");
      }
    } finally {
      setRole(rules);
    }
  }

  @Test
  void aLongCopyShowsItsProgressAndOutlivesAKilledController() throws IOException {
    Path folder = Files.createDirectory(Archive.labState("slow-snapshots"));
    Path plugins = Files.createDirectory(Archive.labState("slow-plugins"));
    PluginJars.pack(
        SlowSnapshotPlugin.class,
        Map.of("Plugin-Id", "slow", "Plugin-Version", "1.0.0"),
        plugins.resolve("slow.jar"));
    String[] options = {"--plugins=" + plugins, "--lease-duration=5s"};
    SnapshotSupport support = SnapshotSupport.install();
    try (support;
        Replica first = new Replica(options).ready()) {
      claim("data", storageClass("slow", "slow.davit.io", "parameters: {folder: " + folder + "}"));
      bound("data");
      snapshot("nightly", "data", snapshotClass("slow.davit.io", "Delete"));
      awaitEvent("nightly", "CreatingSnapshot x1: still copying: 1Mi of 1Gi so far");

      first.kill();
      Files.createFile(folder.resolve("finish"));

      try (Replica second = new Replica(options)) {
        String handle = ready("nightly").handle().orElseThrow();
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("finish", handle);
        deleteSnapshots();
        awaitNothingLeft();
        assertThat(folder.toFile().list()).containsExactly("finish");
        assertThat(second.log()).doesNotContain("Failed");
      }
    }
  }

  private static long lines(Replica controller, String words) {
    return controller.log().lines().filter(line -> line.contains(words)).count();
  }

  private static String role() {
    return Cluster.kubectl("get", "clusterrole/davit-controller", "-o=jsonpath={.rules}").ok();
  }

  private static void setRole(String rules) {
    String patch = "{\"rules\": " + rules + "}";
    Cluster.kubectl("patch", "clusterrole/davit-controller", "--type=merge", "-p", patch).ok();
  }
}
