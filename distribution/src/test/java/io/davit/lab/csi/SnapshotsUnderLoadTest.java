package io.davit.lab.csi;

import static io.davit.lab.csi.Pods.eventually;
import static io.davit.lab.csi.Pods.exec;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.Sizes;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.lab.support.SnapshotSupport;
import io.davit.lab.support.SqliteWriter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Snapshots and a clone of an xfs volume of {@code local}, while a pod writes to it. */
class SnapshotsUnderLoadTest {
  private static final int SNAPSHOTS = 20;

  private static SnapshotSupport support;

  @BeforeAll
  static void install() {
    support = SnapshotSupport.install();
    Cluster.kubectl("cordon", "node2").ok();
    Release.install("local.enabled=true");
    Pods.storageClass("copied", "local.davit.io", "fsType: xfs");
    Cluster.API.create(
        ApiResource.SNAPSHOT_CLASS,
        ApiResource.SNAPSHOT_CLASS
            .object("", "local")
            .put("driver", "local.davit.io")
            .put("deletionPolicy", "Delete"));
  }

  @AfterAll
  static void restore() {
    Cluster.kubectl("uncordon", "node2").ok();
    support.close();
  }

  @AfterEach
  void deletingLeavesNoImage() {
    Cluster.kubectl("delete", "pods,pvc,volumesnapshots", "--all", "--wait=false").ok();
    eventually(
        () ->
            assertThat(
                    Cluster.kubectl(
                            "get",
                            "pods,pvc,pv,volumesnapshotcontents",
                            "-l",
                            "!kept",
                            "-o",
                            "name")
                        .ok())
                .isEmpty());
    assertThat(Shell.bash("find " + Archive.labState("node1/home/plugins") + " -size +1M"))
        .isEmpty();
  }

  @Test
  void eachCopyHoldsASoundDatabaseWithEveryEarlierCommit() {
    Pods.claim("db", "copied", "ReadWriteOnce", "320Mi", "");
    runWith("writer", List.of("db"));
    Map<String, Long> commitsBefore = new LinkedHashMap<>();

    try (SqliteWriter writer = new SqliteWriter(Path.of("/db"), in("writer"))) {
      for (int i = 1; i <= SNAPSHOTS; i++) {
        commitsBefore.put("copy-" + i, writer.awaitCommit());
        takeSnapshot("copy-" + i);
      }
      exec("writer", "echo cached >/db/unsynced").ok();
      commitsBefore.put("clone", writer.awaitCommit());
      Pods.claim(
          "clone",
          "copied",
          "ReadWriteOnce",
          "640Mi",
          "dataSource: {kind: PersistentVolumeClaim, name: db}");
      eventually(() -> assertThat(Pods.field("pvc/clone", ".status.phase")).isEqualTo("Bound"));
      writer.awaitCommit();
    }

    for (int i = 1; i <= SNAPSHOTS; i++) {
      Pods.claim(
          "copy-" + i,
          "copied",
          "ReadWriteOnce",
          "320Mi",
          "dataSource: {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: copy-%d}"
              .formatted(i));
    }
    // The source stays mounted, so each copy has to mount beside it.
    runWith("reader", commitsBefore.keySet());
    commitsBefore.forEach(
        (claim, commits) -> SqliteWriter.assertHolds(Path.of("/", claim), in("reader"), commits));
    assertThat(exec("reader", "cat /clone/unsynced").ok())
        .as("only a freeze flushes this")
        .isEqualTo("cached\n");
    assertThat(Long.parseLong(exec("reader", "stat -f -c '%b*%S' /clone | bc").ok().strip()))
        .isGreaterThan(500 * Sizes.MIB);
  }

  private static void takeSnapshot(String name) {
    ObjectNode snapshot = ApiResource.SNAPSHOT.object("default", name);
    snapshot.putObject("spec").put("volumeSnapshotClassName", "local");
    snapshot.withObject("/spec/source").put("persistentVolumeClaimName", "db");
    Cluster.API.create(ApiResource.SNAPSHOT, snapshot);
    await()
        .atMost(Duration.ofSeconds(90))
        .untilAsserted(
            () -> {
              JsonNode live = Cluster.API.find(ApiResource.SNAPSHOT, "default", name).orElseThrow();
              assertThat(new SnapshotObject(live).isReady()).as("%s", live).isTrue();
            });
  }

  /** Starts a pod that has sqlite3, and each claim in a folder of its name. */
  private static void runWith(String pod, Collection<String> claims) {
    Cluster.apply(
        """
        apiVersion: v1
        kind: Pod
        metadata: {name: %s}
        spec:
          automountServiceAccountToken: false
          terminationGracePeriodSeconds: 1
          containers: [{name: main, image: "lab.local/sqlite:1", imagePullPolicy: Never, volumeMounts: [%s]}]
          volumes: [%s]
        """
            .formatted(
                pod,
                each(claims, "{name: NAME, mountPath: /NAME}"),
                each(claims, "{name: NAME, persistentVolumeClaim: {claimName: NAME}}")));
    eventually(
        Duration.ofMinutes(4),
        () -> assertThat(Pods.field("pod/" + pod, ".status.phase")).isEqualTo("Running"));
  }

  private static String each(Collection<String> claims, String template) {
    return claims.stream()
        .map(claim -> template.replace("NAME", claim))
        .collect(Collectors.joining(", "));
  }

  private static UnaryOperator<List<String>> in(String pod) {
    String script = Archive.ROOT.resolve("lab/servers/control-plane.sh").toString();
    return command ->
        Stream.concat(Stream.of(script, "kubectl", "exec", pod, "--"), command.stream()).toList();
  }
}
