package io.davit.lab.moves;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.support.Cluster.API;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Sizes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.core.moves.MovePhase;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import io.davit.lab.support.Shell;
import io.davit.lab.support.SnapshotSupport;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Three replicas leave Gluster for xfs while they write, and their claims then live on. */
class StatefulSetTest extends MoveCase {
  private final App app = new App("shop", "gluster", "1Gi", 3, Node.NODE1);

  @Test
  void itMovesOneReplicaAtATimeAndLosesNoWrite() {
    app.start();
    List<String> uids = claimUids();

    assertThat(readyCountsDuringTheMove()).containsExactly(2L, 3L);

    app.assertNothingLost();
    assertThat(claimUids()).isEqualTo(uids);
    assertThat(app.exec(0, "grep ' /data ' /proc/mounts")).contains(" xfs ");
    assertThat(app.phases()).hasSize(3).containsOnly(MovePhase.MOVED);
    assertThat(Site.HEKETI.volumes()).as("the old volumes").hasSize(3);
    assertToldOfOpenMoves();

    Site.davit("move", "-n", "shop", "--from-class=gluster", "--finish").ok();
    eventually(() -> assertThat(Site.HEKETI.volumes()).isEmpty());
    app.assertSettledOn("xfs");

    assertManifestsApplyUnchanged();
    assertClaimsGrow();
    assertSnapshotRestores();
    app.assertNothingLost();
    app.delete();
  }

  private Set<Long> readyCountsDuringTheMove() {
    Set<Long> counts = new TreeSet<>();
    Shell.Running move =
        Site.davit(
            Cluster.ADMIN_KUBECONFIG,
            Stream.of(
                "move",
                "-n",
                "shop",
                "-l",
                "app=app",
                "--to=xfs",
                "--evict",
                "--verify",
                "--apply",
                Site.RSYNC));
    try (move) {
      await()
          .atMost(Duration.ofMinutes(6))
          .until(
              () -> {
                counts.add(readyReplicas());
                return !move.process().isAlive();
              });
    } finally {
      System.out.println(move.output());
    }
    move.finish().ok();
    return counts;
  }

  private long readyReplicas() {
    return API.list(ApiResource.POD, app.namespace(), "app=app", "").stream()
        .filter(pod -> !pod.path("metadata").has("deletionTimestamp"))
        .filter(pod -> pod.at("/status/containerStatuses/0/ready").asBoolean())
        .count();
  }

  private List<String> claimUids() {
    return IntStream.range(0, 3).mapToObj(replica -> app.claim(replica).uid()).toList();
  }

  private static void assertToldOfOpenMoves() {
    String open = "claim shop/data-app-1 has moved to class xfs";
    assertThat(Site.davit("get", "moves", "-A").ok()).contains("data-app-1");
    assertThat(Site.davit("doctor").out()).contains(open);
    assertThat(Site.davit("explain", "-n", "shop", "data-app-1").ok()).contains(open);
    assertThat(Site.davit("audit").ok())
        .contains(open, "6 confirmed")
        .doesNotContain("unreferenced ", "missing ", "duplicate ");
  }

  private void assertManifestsApplyUnchanged() {
    List<String> before = specsAndPods();
    Cluster.apply(app.manifests());
    assertThat(specsAndPods()).isEqualTo(before);
  }

  private List<String> specsAndPods() {
    String each = "jsonpath={range .items[*]}{.metadata.uid} {.spec}{\"\\n\"}{end}";
    return app.kubectl("get", "pvc,statefulsets,pods", "-o", each).ok().lines().toList();
  }

  private void assertClaimsGrow() {
    String larger = "{\"spec\": {\"resources\": {\"requests\": {\"storage\": \"2Gi\"}}}}";
    app.kubectl("patch", "pvc", "data-app-0", "data-app-1", "data-app-2", "-p", larger).ok();
    for (int replica : List.of(0, 1, 2)) {
      eventually(() -> assertThat(app.claim(replica).capacity()).isEqualTo("2Gi"));
      assertThat(Long.parseLong(app.exec(replica, "stat -f -c '%b*%S' /data | bc")))
          .isGreaterThan(1800 * Sizes.MIB);
    }
  }

  private void assertSnapshotRestores() {
    try (SnapshotSupport unused = SnapshotSupport.install()) {
      app.exec(0, "echo since the move >/data/new");
      API.create(
          ApiResource.SNAPSHOT_CLASS,
          ApiResource.SNAPSHOT_CLASS
              .object("", "local")
              .put("driver", "local.davit.io")
              .put("deletionPolicy", "Delete"));
      ObjectNode snapshot = ApiResource.SNAPSHOT.object("shop", "nightly");
      snapshot.putObject("spec").put("volumeSnapshotClassName", "local");
      snapshot.withObject("/spec/source").put("persistentVolumeClaimName", App.CLAIM);
      API.create(ApiResource.SNAPSHOT, snapshot);
      eventually(
          () ->
              assertThat(API.find(ApiResource.SNAPSHOT, "shop", "nightly").map(SnapshotObject::new))
                  .hasValueSatisfying(live -> assertThat(live.isReady()).as("%s", live).isTrue()));
      Cluster.apply(
          """
          apiVersion: v1
          kind: PersistentVolumeClaim
          metadata: {name: restored, namespace: shop}
          spec:
            storageClassName: xfs
            accessModes: [ReadWriteOnce]
            resources: {requests: {storage: 2Gi}}
            dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: nightly}
          ---
          apiVersion: v1
          kind: Pod
          metadata: {name: reader, namespace: shop}
          spec:
            restartPolicy: Never
            containers:
              - name: main
                image: lab.local/busybox:1
                command: [cat, /data/new]
                volumeMounts: [{name: data, mountPath: /data}]
            volumes: [{name: data, persistentVolumeClaim: {claimName: restored}}]
          """);
      eventually(
          () -> assertThat(app.kubectl("logs", "reader").out()).isEqualTo("since the move\n"));
      app.kubectl("delete", "pod/reader", "pvc/restored", "volumesnapshot/nightly").ok();
      eventually(() -> assertThat(API.list(ApiResource.SNAPSHOT_CONTENT, "")).isEmpty());
    }
  }
}
