package io.davit.lab.bench;

import static io.davit.core.internal.cluster.ApiResource.CLAIM;
import static io.davit.core.internal.cluster.ApiResource.CLASS;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT;
import static io.davit.core.internal.cluster.ApiResource.SNAPSHOT_CONTENT;
import static io.davit.core.internal.cluster.ApiResource.VOLUME;
import static io.davit.lab.support.Cluster.API;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.objects.Json;
import io.davit.core.internal.objects.SnapshotObject;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.lab.support.SnapshotSupport;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** Fills the cluster with copies of objects that the controller has really made. */
final class CrowdedCluster {
  /** Heketi's volumes have no snapshots. kubectl takes a text that starts with a brace for JSON. */
  private static final String SNAPSHOT_SOURCE =
      """
      ---
      {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: disk}, provisioner: local.davit.io}
      ---
      {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshotClass, metadata: {name: disk},
       driver: local.davit.io, deletionPolicy: Retain}
      ---
      {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: source, namespace: default},
       spec: {storageClassName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}
      ---
      {apiVersion: snapshot.storage.k8s.io/v1, kind: VolumeSnapshot, metadata: {name: model, namespace: default},
       spec: {volumeSnapshotClassName: disk, source: {persistentVolumeClaimName: source}}}
      """;

  private final ObjectNode modelClaim;
  private final ObjectNode modelVolume;

  /** Has the models made, and then stops all that would write to each copy for hours. */
  CrowdedCluster(TimedClaims claims) {
    SnapshotSupport snapshots = SnapshotSupport.install();
    try (MeasuredController unused = new MeasuredController()) {
      claims.millis(TimedClaims.DAVIT, 1);
      claims.stopWatching();
      modelClaim = API.list(CLAIM, "").get(0);
      modelVolume = API.list(VOLUME, "").get(0);
      Cluster.apply(SNAPSHOT_SOURCE);
      await()
          .atMost(Duration.ofMinutes(1))
          .until(() -> new SnapshotObject(API.list(SNAPSHOT, "").get(0)).isReady());
    } finally {
      snapshots.stopController();
    }
    Shell.run("kill", Long.toString(ClusterBench.managerPid())).ok();
  }

  /** Adds volumes with their claims, numbered from {@code from} to below {@code to}. */
  void addVolumes(int from, int to) {
    forEach(
        from,
        to,
        number -> {
          String name = name(number);
          ObjectNode claim = renamed(modelClaim, name);
          claim.withObject("/spec").put("volumeName", name);
          String uid = Meta.uid(API.create(CLAIM, claim));
          ObjectNode volume = renamed(modelVolume, name);
          volume.withObject("/spec/claimRef").put("name", name).put("uid", uid);
          volume.withObject("/spec/csi").put("volumeHandle", "v1:heketi:%032x".formatted(number));
          API.create(VOLUME, volume);
        });
  }

  void addClasses(int count) {
    ObjectNode model = API.find(CLASS, "", TimedClaims.DAVIT).orElseThrow();
    forEach(0, count, number -> API.create(CLASS, renamed(model, name(number))));
  }

  void addSnapshots(int count) {
    ObjectNode modelSnapshot = API.list(SNAPSHOT, "").get(0);
    ObjectNode modelContent = API.list(SNAPSHOT_CONTENT, "").get(0);
    String handle = modelContent.at("/status/snapshotHandle").asText();
    forEach(
        0,
        count,
        number -> {
          String name = name(number);
          ObjectNode snapshot = renamed(modelSnapshot, name);
          snapshot.withObject("/status").put("boundVolumeSnapshotContentName", name);
          String uid = createWithStatus(SNAPSHOT, snapshot);
          // The handle is in the content's record too.
          String text = Json.write(modelContent).replace(handle, "v1:snapshot:" + name);
          ObjectNode content = renamed((ObjectNode) Json.parse(text), name);
          content.withObject("/spec/volumeSnapshotRef").put("name", name).put("uid", uid);
          createWithStatus(SNAPSHOT_CONTENT, content);
        });
  }

  /** Adds a claim as Kubernetes would hand it over, and waits for its volume. */
  void provision(String name) {
    ObjectNode claim = renamed(modelClaim, name);
    claim.withObject("/spec").remove("volumeName");
    claim.withObject("/metadata/annotations").retain("volume.kubernetes.io/storage-provisioner");
    String volume = "pvc-" + Meta.uid(API.create(CLAIM, claim));
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(10))
        .until(() -> API.find(VOLUME, "", volume).isPresent());
  }

  private static String createWithStatus(ApiResource kind, ObjectNode object) {
    return Meta.uid(API.mergeStatus(kind, API.create(kind, object), object.get("status")));
  }

  private static void forEach(int from, int to, IntConsumer work) {
    ExecutorService creators = Executors.newFixedThreadPool(16);
    try {
      IntStream.range(from, to)
          .mapToObj(n -> CompletableFuture.runAsync(() -> work.accept(n), creators))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      creators.shutdownNow();
    }
  }

  /** As long as a real volume's. */
  private static String name(int number) {
    return "copy-%035d".formatted(number);
  }

  private static ObjectNode renamed(ObjectNode model, String name) {
    ObjectNode copy = model.deepCopy();
    copy.withObject("/metadata").put("name", name).remove(List.of("uid", "resourceVersion"));
    return copy;
  }
}
