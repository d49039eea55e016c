package io.davit.lab.nodes;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.support.Node.NODE2;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.csi.Pods;
import io.davit.lab.csi.Release;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** A btrfs disk that only the second node has, for {@code local} and for a plugin in a zip. */
class SecondDiskTest {
  private static final String DISK = "/var/lib/disks/ssd";
  private static final Path ZIP = Release.EXTRA_PLUGINS.resolve("davit-btrfs.zip");

  @BeforeAll
  static void install() {
    NODE2.bash(
        """
        truncate -s 1G %1$s; mkfs.btrfs -q %1$s
        mkdir -p %2$s; mount -o loop %1$s %2$s
        mkdir %2$s/folders %2$s/subvolumes; touch %2$s/folders/.davit-pool
        """
            .formatted(Archive.labState("ssd.img"), DISK));
    Release.install(
        "local.enabled=true",
        "local.roots={/var/lib/disks}",
        "extraPlugins.drivers.btrfs\\.davit\\.io.attachRequired=false");
  }

  @AfterEach
  void nothingIsLeft() {
    Disks.deleteAllAndExpectNothingLeft();
    assertThat(NODE2.bash("find " + DISK + " -name 'pvc-*'")).isEmpty();
    Cluster.kubectl("delete", "storageclass", "ssd").ok();
  }

  @AfterAll
  static void removePlugin() throws IOException {
    Files.deleteIfExists(ZIP);
  }

  @Test
  void aClassWithAPathGoesToTheNodeThatHasTheDisk() {
    Disks.delayedClass("ssd", "path: " + DISK + "/folders");

    assertThat(Writers.start("app", "ssd", "64Mi", 1).node(0)).isEqualTo(NODE2);
    assertThat(NODE2.bash("find " + DISK + "/folders -name lines")).hasLineCount(1);
  }

  @Test
  void aPathOutsideTheChartsRootsIsRefused() {
    Pods.storageClass("ssd", "local.davit.io", "path: /etc");
    Pods.claim("outside", "ssd", "ReadWriteOnce", "64Mi", "");

    eventually(
        () ->
            assertThat(Disks.warningsAbout("outside"))
                .anyMatch(text -> text.contains("/etc") && text.contains("/var/lib/disks")));
  }

  @Test
  void aDroppedInPluginThatIsNodeLocalProvisionsGrowsAndClonesThere() throws IOException {
    Files.copy(Archive.ROOT.resolve("examples/plugin-btrfs/target/davit-btrfs.zip"), ZIP);
    Disks.delayedClass("ssd", "btrfs.davit.io", "root: " + DISK + "/subvolumes");

    Writers app = Writers.start("app", "ssd", "64Mi", 1);
    assertThat(app.node(0)).isEqualTo(NODE2);

    String claim = "pvc/" + app.claim(0);
    Cluster.kubectl("patch", claim, "-p", "spec: {resources: {requests: {storage: 96Mi}}}").ok();
    eventually(() -> assertThat(Pods.field(claim, ".status.capacity.storage")).isEqualTo("96Mi"));

    String from = "dataSource: {kind: PersistentVolumeClaim, name: %s}".formatted(app.claim(0));
    Pods.claim("clone", "ssd", "ReadWriteOnce", "96Mi", from);
    Pods.run("reader", "clone", "", Pods.AT_DATA);
    assertThat(Pods.exec("reader", "head -n 1 /data/lines").ok()).isEqualTo("1\n");
    assertThat(NODE2.bash("btrfs subvolume list " + DISK)).hasLineCount(2);
  }
}
