package io.davit.lab.csi;

import static io.davit.lab.csi.Pods.AT_DATA;
import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.csi.Pods.exec;
import static io.davit.lab.csi.Pods.field;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** One move on Davit's own image, which has no rsync. The suite "moves" has the rest. */
class MoveWithTarTest {
  @BeforeAll
  static void install() {
    Cluster.kubectl("cordon", "node2").ok();
    Release.install("local.enabled=true");
    Pods.storageClass("left", "local.davit.io", "");
    Pods.storageClass("entered", "local.davit.io", "fsType: ext4");
  }

  @AfterAll
  static void restore() {
    Cluster.kubectl("uncordon", "node2").ok();
  }

  @Test
  void aDirectoryBecomesAnImageUnderItsClaim() {
    Pods.claim("moving", "left", "ReadWriteOnce", "32Mi", "");
    Pods.run("before", "moving", "runAsUser: 1001, fsGroup: 5000", AT_DATA);
    exec("before", "echo kept >/data/file; ln -s file /data/link").ok();
    String uid = field("pvc/moving", ".metadata.uid");
    Cluster.kubectl("delete", "pod/before").ok();

    assertThat(move("--to=entered")).contains("GNU tar", "the image has no rsync");
    move("--to=entered", "--apply");
    move("--finish");

    assertThat(field("pvc/moving", ".metadata.uid")).isEqualTo(uid);
    Pods.run("after", "moving", "runAsUser: 1001, fsGroup: 5000", AT_DATA);
    assertThat(exec("after", "cat /data/link; stat -c %u /data/file").ok())
        .isEqualTo("kept\n1001\n");
    assertThat(exec("after", "grep ' /data ' /proc/mounts").ok()).contains(" ext4 ");
    Cluster.kubectl("delete", "pod/after", "pvc/moving", "--wait=false").ok();
    eventually(
        () ->
            assertThat(Cluster.kubectl("get", "jobs,pods,pvc,pv", "-l", "!kept", "-o", "name").ok())
                .isEmpty());
  }

  private static String move(String... options) {
    Stream<String> command =
        Stream.of("move", "moving", "--kubeconfig=" + Cluster.ADMIN_KUBECONFIG);
    return new Archive(Archive.labState("mover"))
        .run(Stream.concat(command, Stream.of(options)).toArray(String[]::new))
        .ok();
  }
}
