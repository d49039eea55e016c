package io.davit.lab.bench;

import static io.davit.lab.bench.Figures.pause;
import static org.awaitility.Awaitility.await;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.lab.support.Cluster;
import io.davit.standin.heketi.HeketiStandIn;
import io.fabric8.kubernetes.api.model.PersistentVolumeBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** Times claims from their creation to Bound, in three classes that each have a provisioner. */
final class TimedClaims implements AutoCloseable {
  static final String FLOOR = "floor";
  static final String PEER = "peer";
  static final String DAVIT = "davit";
  static final Duration JOB = Duration.ofMillis(200);

  private static final Duration PATIENCE = Duration.ofMinutes(5);
  private static final Map<String, Quantity> SIZE = Map.of("storage", new Quantity("1Gi"));
  private static final String HAND_OFF = "volume.kubernetes.io/storage-provisioner";

  private final HeketiStandIn heketi =
      HeketiStandIn.builder().jobDuration(JOB).volumesPerCluster(100_000).start();
  private final Map<String, CompletableFuture<Void>> bound = new ConcurrentHashMap<>();
  private final ExecutorService creators = Executors.newFixedThreadPool(16);
  private final ExecutorService lanes = Executors.newFixedThreadPool(8);
  private final SharedIndexInformer<PersistentVolumeClaim> watch =
      Cluster.CLIENT.persistentVolumeClaims().inNamespace("default").inform(new Floor());

  TimedClaims() {
    Cluster.apply(
        storageClass(FLOOR, "example.com/floor", "Retain")
            + storageClass(PEER, "kubernetes.io/glusterfs", "Retain")
            + storageClass(DAVIT, "glusterfs.davit.io", "Delete"));
  }

  /** Creates claims at once, and returns the milliseconds until the last is Bound. */
  double millis(String className, int count) {
    return Figures.millis(
        () ->
            IntStream.range(0, count)
                .mapToObj(n -> claim(className))
                .toList()
                .forEach(CompletableFuture::join));
  }

  /** Empties the cluster, so that no run pays for an earlier one. A controller must be running. */
  void deleteAll() {
    Cluster.CLIENT.persistentVolumeClaims().inNamespace("default").delete();
    Cluster.CLIENT.persistentVolumes().delete();
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofSeconds(1))
        .until(() -> Cluster.API.list(ApiResource.VOLUME, "").isEmpty());
  }

  /** Ends the floor and the timing, whose watch keeps every claim in memory. */
  void stopWatching() {
    watch.close();
  }

  @Override
  public void close() {
    stopWatching();
    creators.shutdownNow();
    lanes.shutdownNow();
    heketi.close();
    List.of(FLOOR, PEER, DAVIT).forEach(name -> Cluster.API.delete(ApiResource.CLASS, "", name));
  }

  private CompletableFuture<Void> claim(String className) {
    String name = className + "-" + bound.size();
    CompletableFuture<Void> done =
        new CompletableFuture<Void>().orTimeout(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    bound.put(name, done);
    creators.execute(
        () ->
            Cluster.CLIENT
                .resource(
                    new PersistentVolumeClaimBuilder()
                        .withNewMetadata()
                        .withNamespace("default")
                        .withName(name)
                        .endMetadata()
                        .withNewSpec()
                        .withStorageClassName(className)
                        .withAccessModes("ReadWriteMany")
                        .withNewResources()
                        .withRequests(SIZE)
                        .endResources()
                        .endSpec()
                        .build())
                .create());
    return done;
  }

  private String storageClass(String name, String provisioner, String policy) {
    return """
        ---
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: %s,
         reclaimPolicy: %s, parameters: {resturl: "%s", restuser: admin, restuserkey: %s}}
        """
        .formatted(name, provisioner, policy, heketi.url(), HeketiStandIn.KEY);
  }

  /**
   * Notes bound claims, and is the floor: once Kubernetes has handed a claim over, it waits for one
   * job in 8 lanes, and writes only the volume.
   */
  private final class Floor implements ResourceEventHandler<PersistentVolumeClaim> {
    private final Set<String> begun = new HashSet<>();

    @Override
    public void onAdd(PersistentVolumeClaim claim) {
      if ("example.com/floor".equals(claim.getMetadata().getAnnotations().get(HAND_OFF))
          && begun.add(claim.getMetadata().getUid())) {
        lanes.execute(() -> provision(claim));
      }
    }

    @Override
    public void onUpdate(PersistentVolumeClaim old, PersistentVolumeClaim claim) {
      onAdd(claim);
      if ("Bound".equals(claim.getStatus().getPhase())) {
        bound.get(claim.getMetadata().getName()).complete(null);
      }
    }

    @Override
    public void onDelete(PersistentVolumeClaim claim, boolean finalStateUnknown) {}

    private void provision(PersistentVolumeClaim claim) {
      pause(JOB);
      String uid = claim.getMetadata().getUid();
      Cluster.CLIENT
          .resource(
              new PersistentVolumeBuilder()
                  .withNewMetadata()
                  .withName("pvc-" + uid)
                  .endMetadata()
                  .withNewSpec()
                  .withStorageClassName(FLOOR)
                  .withAccessModes("ReadWriteMany")
                  .withCapacity(SIZE)
                  .withNewClaimRef()
                  .withNamespace("default")
                  .withName(claim.getMetadata().getName())
                  .withUid(uid)
                  .endClaimRef()
                  .withNewCsi()
                  .withDriver("floor.example.com")
                  .withVolumeHandle(uid)
                  .endCsi()
                  .endSpec()
                  .build())
          .create();
    }
  }
}
