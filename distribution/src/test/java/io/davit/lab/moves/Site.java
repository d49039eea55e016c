package io.davit.lab.moves;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.Davit;
import io.davit.core.kubernetes.KubernetesCluster;
import io.davit.core.moves.MoveInfo;
import io.davit.core.moves.Moves;
import io.davit.lab.csi.Pods;
import io.davit.lab.csi.Release;
import io.davit.lab.csi.San;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * The chart, and the classes that claims move between: gluster, san, xfs, and the directories
 * "folder" and "another". It is set up once, and goes with the lab.
 */
final class Site {
  static final String RSYNC = "--image=lab.local/rsync:1";

  /** Where the plugin `local` keeps its data. */
  static final Path LOCAL = Archive.labState("node1/home/plugins");

  static final HeketiStandIn HEKETI =
      HeketiStandIn.builder().address(Cluster.ADDRESS, 0).realGluster().start();

  private static final Archive DAVIT = new Archive(Archive.labState("mover"));

  /** Only for watching a command's move, which {@code get moves} would do too slowly. */
  private static final Moves MOVES =
      KubernetesCluster.of(Cluster.CLIENT).moves(Davit.builder().home(Archive.labState("watcher")));

  private static boolean installed;

  private Site() {}

  static void install() {
    if (installed) {
      return;
    }
    // `local` is for one node, which the controller and the pods must share.
    Cluster.kubectl("cordon", "node2").ok();
    try {
      San.install("local.enabled=true");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Cluster.kubectl(
            "--namespace=" + Release.NAMESPACE,
            "create",
            "secret",
            "generic",
            "heketi",
            "--type=kubernetes.io/glusterfs",
            "--from-literal=key=" + HeketiStandIn.KEY)
        .ok();
    Pods.storageClass(
        "gluster",
        "glusterfs.davit.io",
        "resturl: \"%s\", restuser: admin, secretName: heketi, secretNamespace: %s, gidMin: \"40000\""
            .formatted(HEKETI.url(), Release.NAMESPACE));
    Pods.storageClass("xfs", "local.davit.io", "fsType: xfs");
    Pods.storageClass("folder", "local.davit.io", "");
    Pods.storageClass("another", "local.davit.io", "");
    installed = true;
  }

  /** Starts a command, such as {@code audit}, on the cluster. */
  static Shell.Running davit(Path kubeconfig, Stream<String> words) {
    return DAVIT.start(
        Stream.concat(words, Stream.of("--kubeconfig=" + kubeconfig)).toArray(String[]::new));
  }

  static Shell.Result davit(String... words) {
    return davit(Cluster.ADMIN_KUBECONFIG, Stream.of(words)).finish();
  }

  static List<MoveInfo> openMoves(String namespace) {
    return MOVES.list().stream()
        .filter(move -> move.claim().namespace().equals(namespace))
        .toList();
  }

  static void assertEmpty() {
    assertThat(HEKETI.volumes()).isEmpty();
    assertThat(localData()).isEmpty();
    assertThat(San.targets()).doesNotContain("Backing store path: /");
  }

  /** Returns the folders and images of `local`, of volumes and of snapshots. */
  static List<String> localData() {
    return Shell.bash("find %s -name 'pvc-*' -prune -print -o -size +1M -print".formatted(LOCAL))
        .lines()
        .toList();
  }
}
