package io.davit.lab.moves;

import static io.davit.lab.csi.Pods.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.VolumeObject;
import io.davit.lab.csi.Pods;
import io.davit.lab.csi.San;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import org.junit.jupiter.api.Test;

/** Moves to and from another vendor's volumes, attached disks and raw devices. */
class KindsOfVolumeTest extends MoveCase {
  @Test
  void aClaimMovesToADriverThatIsNotOursAndBack() {
    try (ForeignProvisioner foreign = new ForeignProvisioner()) {
      App app = App.start("foreign", "folder", "32Mi");

      moveAndFinish(app, "foreign");
      assertThat(app.exec(0, "grep ' /data ' /proc/mounts")).startsWith("foreign ");
      assertThat(Site.localData()).isEmpty();

      moveAndFinish(app, "another");
      assertThat(foreign.disks()).isEmpty();
      app.delete();
    }
  }

  @Test
  void anAttachedDiskIsMovedToAndFromOnItsPodsNode() {
    Cluster.kubectl("uncordon", "node2").ok();
    App app = new App("attached", "gluster", "1Gi", 1, Node.NODE2).start();

    moveAndFinish(app, "san");
    assertThat(app.exec(0, "grep ' /data ' /proc/mounts")).startsWith("/dev/loop");
    assertThat(San.targets())
        .contains("Initiator: " + San.initiator(Node.NODE2))
        .doesNotContain(San.initiator(Node.NODE1));

    moveAndFinish(app, "gluster");
    assertThat(Cluster.API.list(ApiResource.ATTACHMENT, "")).isEmpty();
    app.delete();
  }

  @Test
  void aRollbackAfterTheSwapNeedsForceAndReturnsToTheOldVolume() {
    App app = App.start("regret", "folder", "32Mi");
    VolumeObject old = app.volume(0);
    app.exec(0, "echo old >/data/which");
    app.move("--to=another", "--evict", "--apply", Site.RSYNC).ok();
    app.awaitWrites(0);
    app.exec(0, "echo new >/data/which");

    assertThat(app.move("--rollback", "--evict").failed(1)).contains("--force");
    app.move("--rollback", "--evict", "--force").ok();

    app.awaitWrites(0);
    assertThat(app.exec(0, "cat /data/which")).isEqualTo("old");
    app.assertSettledOn("folder");
    assertThat(app.volume(0).spec()).isEqualTo(old.spec());
    app.delete();
  }

  @Test
  void aRawVolumeIsCopiedByBlock() {
    String device = "volumeDevices: [{name: data, devicePath: /dev/disk}]";
    String sum = "head -c 16777216 /dev/disk | sha256sum";
    Pods.claim("raw", "folder", "ReadWriteOnce", "16Mi", "volumeMode: Block");
    Pods.run("before", "raw", "", device);
    Pods.exec("before", "dd if=/dev/urandom of=/dev/disk bs=1M seek=3 count=9 conv=fsync").ok();
    String written = Pods.exec("before", sum).ok();
    Cluster.kubectl("delete", "pod/before").ok();

    Site.davit("move", "raw", "--to=another", "--size=24Mi", "--verify", "--apply").ok();
    Site.davit("move", "raw", "--finish").ok();

    Pods.run("after", "raw", "", device);
    assertThat(Pods.exec("after", sum).ok()).isEqualTo(written);
    assertThat(Pods.exec("after", "blockdev --getsize64 /dev/disk").ok()).isEqualTo("25165824\n");
    eventually(
        () -> assertThat(Pods.field("pvc/raw", ".status.capacity.storage")).isEqualTo("24Mi"));
    Cluster.kubectl("delete", "pod/after", "pvc/raw").ok();
  }

  private static void moveAndFinish(App app, String className) {
    String uid = app.claim(0).uid();
    app.move("--to=" + className, "--evict", "--apply", Site.RSYNC).ok();
    app.move("--finish").ok();
    app.assertNothingLost();
    app.assertSettledOn(className);
    assertThat(app.claim(0).uid()).isEqualTo(uid);
  }
}
