package io.davit.lab.bench;

import static io.davit.lab.bench.Figures.pause;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import io.davit.standin.heketi.HeketiStandIn;
import io.fabric8.kubernetes.api.model.PersistentVolumeBuilder;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaim;
import io.fabric8.kubernetes.api.model.PersistentVolumeClaimBuilder;
import io.fabric8.kubernetes.api.model.Quantity;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Times claims from their creation to Bound, under three provisioners on one cluster. */
class ClusterBench {
  private static final Duration JOB = Duration.ofMillis(200);
  private static final Duration PATIENCE = Duration.ofMinutes(5);
  private static final Map<String, Quantity> SIZE = Map.of("storage", new Quantity("1Gi"));
  private static final String HAND_OFF = "volume.kubernetes.io/storage-provisioner";
  private static final int BURST = 200;
  private static final int SINGLES = 11;

  private final Archive archive = new Archive(Archive.labState("controller-home"));
  private final Map<String, CompletableFuture<Void>> bound = new ConcurrentHashMap<>();
  private final ExecutorService creators = Executors.newFixedThreadPool(16);
  private final ExecutorService lanes = Executors.newFixedThreadPool(8);
  private final AtomicInteger claimCount = new AtomicInteger();

  @Test
  @Timeout(value = 30, unit = TimeUnit.MINUTES)
  void provisionClaims() {
    try (HeketiStandIn heketi =
            HeketiStandIn.builder().jobDuration(JOB).volumesPerCluster(100_000).start();
        SharedIndexInformer<PersistentVolumeClaim> unused =
            Cluster.CLIENT.persistentVolumeClaims().inNamespace("default").inform(new Floor())) {
      Cluster.apply(
          storageClass("floor", "example.com/floor", heketi)
              + storageClass("peer", "kubernetes.io/glusterfs", heketi)
              + storageClass("davit", "glusterfs.davit.io", heketi));
      try (Shell.Running controller = startController()) {
        compare("one claim to Bound", "ms", 1.25, this::single);
        compare(
            "200 claims, the controller manager's default rate",
            "s",
            1.15,
            name -> burst(name, 20, 30));
        compare("200 claims, its rate limit lifted", "s", 1.5, name -> burst(name, 1000, 2000));
        Figures.atMost(
            "controller's peak RSS after that burst",
            Figures.peakMib(controller.process().pid()),
            "MiB",
            "the peer's process",
            Figures.peakMib(managerPid()),
            1.25);
      }
      measureNode();
      measureManyVolumes();
    } finally {
      creators.shutdownNow();
      lanes.shutdownNow();
    }
  }

  private void compare(String work, String unit, double factor, Function<String, Double> measure) {
    double floor = measure.apply("floor");
    double ours = measure.apply("davit");
    double peer = measure.apply("peer");
    Figures.atMost(
        work, ours, unit, "peer " + Figures.figure(peer, unit) + ", floor", floor, factor);
  }

  /** Paced, so that the controller manager's rate limit plays no part; the first ones warm up. */
  private double single(String className) {
    List<Double> times = new ArrayList<>();
    for (int run = 0; run < 2 * SINGLES; run++) {
      times.add(Figures.millis(() -> claim(className).join()));
      pause(JOB);
    }
    return Figures.median(times.subList(SINGLES, times.size()));
  }

  /** Starts a new controller manager: the last one's unwritten events would use up its rate. */
  private double burst(String className, int rate, int peak) {
    Cluster.controlPlane("restart-manager", "--kube-api-qps=" + rate, "--kube-api-burst=" + peak);
    claim(className).join();
    pause(Duration.ofSeconds(3));
    double millis =
        Figures.millis(
            () ->
                IntStream.range(0, BURST)
                    .mapToObj(n -> claim(className))
                    .toList()
                    .forEach(CompletableFuture::join));

    return millis / 1000;
  }

  private CompletableFuture<Void> claim(String className) {
    String name = className + "-" + claimCount.incrementAndGet();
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

  private void measureNode() {
    Path kubelet = Archive.labState("kubelet");
    Shell.bash("mkdir -p " + kubelet + "/plugins_registry");
    try (Shell.Running node =
        new Archive(Archive.labState("node-home"))
            .start(
                "--node-name",
                "node1",
                "node",
                "--kubelet-dir",
                kubelet.toString(),
                "--kubeconfig",
                Cluster.ADMIN_KUBECONFIG.toString(),
                "--http",
                "127.0.0.1:9002")) {
      await()
          .atMost(PATIENCE)
          .until(() -> Shell.bash("ls " + kubelet + "/plugins_registry | wc -l").equals("4"));
      pause(Duration.ofSeconds(3));
      Figures.under(
          "node agent's peak RSS, all plugins loaded, idle",
          Figures.peakMib(node.process().pid()),
          "MiB",
          130);
    }
  }

  /** Copies one of Davit's own volumes and its claim until there are 10,000 pairs. */
  private void measureManyVolumes() {
    Shell.run("kill", Long.toString(managerPid())).ok();
    PersistentVolumeClaim model =
        Cluster.CLIENT.persistentVolumeClaims().inNamespace("default").list().getItems().stream()
            .filter(claim -> claim.getSpec().getStorageClassName().equals("davit"))
            .findFirst()
            .orElseThrow();
    var volume = Cluster.CLIENT.persistentVolumes().withName(model.getSpec().getVolumeName()).get();
    IntStream.range(claimCount.get(), 10_000)
        .mapToObj(
            n ->
                CompletableFuture.runAsync(
                    () -> {
                      String name = "copy-" + n;
                      var claim =
                          Cluster.CLIENT
                              .resource(
                                  model
                                      .edit()
                                      .editMetadata()
                                      .withName(name)
                                      .withResourceVersion(null)
                                      .withUid(null)
                                      .endMetadata()
                                      .editSpec()
                                      .withVolumeName(name)
                                      .endSpec()
                                      .build())
                              .create();
                      Cluster.CLIENT
                          .resource(
                              volume
                                  .edit()
                                  .editMetadata()
                                  .withName(name)
                                  .withResourceVersion(null)
                                  .withUid(null)
                                  .endMetadata()
                                  .editSpec()
                                  .editClaimRef()
                                  .withName(name)
                                  .withUid(claim.getMetadata().getUid())
                                  .endClaimRef()
                                  .endSpec()
                                  .build())
                          .create();
                    },
                    creators))
        .toList()
        .forEach(CompletableFuture::join);
    try (Shell.Running controller = startController()) {
      pause(Duration.ofSeconds(10));
      Figures.under(
          "controller's peak RSS with 10,000 volumes and claims",
          Figures.peakMib(controller.process().pid()),
          "MiB",
          300);
    }
  }

  private Shell.Running startController() {
    Shell.Running controller =
        archive.start(
            "controller",
            "--kubeconfig",
            Cluster.ADMIN_KUBECONFIG.toString(),
            "--http",
            "127.0.0.1:9001");
    await()
        .atMost(PATIENCE)
        .pollInterval(Duration.ofMillis(500))
        .untilAsserted(
            () ->
                assertThat(
                        Shell.run("curl", "-fs", "--noproxy", "*", "http://127.0.0.1:9001/metrics")
                            .out())
                    .as(controller.output())
                    .containsPattern("(?m)^davit_\\w*leader\\w* 1"));
    Shell.run(
            "curl",
            "-fs",
            "--noproxy",
            "*",
            "--retry",
            "60",
            "--retry-delay",
            "1",
            "--retry-all-errors",
            "http://127.0.0.1:9001/readyz")
        .ok();
    return controller;
  }

  private static long managerPid() {
    return Long.parseLong(Shell.bash("cut -d' ' -f1 " + Archive.labState("k8s/manager.pid")));
  }

  private static String storageClass(String name, String provisioner, HeketiStandIn heketi) {
    return """
        ---
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, provisioner: %s,
         parameters: {resturl: "%s", restuser: admin, restuserkey: %s}}
        """
        .formatted(name, provisioner, heketi.url(), HeketiStandIn.KEY);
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
                  .withStorageClassName("floor")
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
