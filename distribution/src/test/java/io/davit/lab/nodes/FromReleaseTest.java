package io.davit.lab.nodes;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.csi.Pods.field;
import static io.davit.lab.support.Node.NODE1;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.csi.Pods;
import io.davit.lab.csi.Release;
import io.davit.lab.support.Cluster;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Upgrades release 0.1.0's chart under running pods. By its name it runs first. */
class FromReleaseTest {
  private static final Path OLD_CHART =
      Path.of(System.getenv("LAB_RELEASE"), "distribution/src/main/helm/davit");

  @Test
  void podsWriteOnAndTheirVolumesStillGrowAreClonedAndGo() {
    Cluster.kubectl("cordon", "node2").ok();
    Release.install(OLD_CHART, "local.enabled=true", "image.tag=release");
    Pods.storageClass("old-folders", "local.davit.io", "");
    Disks.delayedClass("old-images", "fsType: xfs");
    Writers untied = Writers.start("untied", "old-folders", "16Mi", 1);
    Writers tied = Writers.start("tied", "old-images", "320Mi", 1);
    List<Writers> both = List.of(untied, tied);
    both.forEach(writers -> assertThat(writers.node(0)).isEqualTo(NODE1));
    List<String> containers = both.stream().map(writers -> writers.container(0)).toList();
    String volume = field("pvc/" + untied.claim(0), ".spec.volumeName");
    assertThat(field("pv/" + volume, ".spec.nodeAffinity")).isEmpty();
    Cluster.kubectl("uncordon", "node2").ok();

    Release.upgradeWithItsValues("image.tag=lab");

    both.forEach(writers -> writers.awaitWrites(0, writers.awaitWrites(0, 0)));
    assertThat(both).map(writers -> writers.container(0)).isEqualTo(containers);
    assertThat(Release.controllerField("/spec/containers/0/securityContext/runAsNonRoot"))
        .isEqualTo("true");
    eventually(
        () ->
            assertThat(field("csidriver/local.davit.io", ".spec.storageCapacity"))
                .isEqualTo("true"));

    for (Writers writers : both) {
      String claim = "pvc/" + writers.claim(0);
      String patch = "{\"spec\":{\"resources\":{\"requests\":{\"storage\":\"640Mi\"}}}}";
      Cluster.kubectl("patch", claim, "-p", patch).ok();
      eventually(() -> assertThat(field(claim, ".status.capacity.storage")).isEqualTo("640Mi"));
    }
    Pods.claim(
        "clone",
        "old-images",
        "ReadWriteOnce",
        "640Mi",
        "dataSource: {kind: PersistentVolumeClaim, name: %s}".formatted(tied.claim(0)));
    Pods.run("reader", "clone", "", Pods.AT_DATA);
    assertThat(Pods.exec("reader", "head -n 2 /data/lines").ok()).isEqualTo("1\n2\n");

    // A new pod must find the data too, though there is now a second node to go to.
    int lines = untied.awaitWrites(0, 0);
    Cluster.kubectl("delete", "pod", untied.pod(0)).ok();
    untied.awaitWrites(0, lines);
    assertThat(untied.node(0)).isEqualTo(NODE1);

    Disks.deleteAllAndExpectNothingLeft();
  }
}
