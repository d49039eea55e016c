package io.davit.lab.bench;

import static io.davit.core.internal.cluster.ApiResource.CLAIM;
import static io.davit.core.internal.cluster.ApiResource.VOLUME;
import static io.davit.lab.support.Cluster.API;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.internal.cluster.Meta;
import io.davit.lab.support.Shell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Starts the controller on a cluster that is full of copies of one of its volumes and claims. */
class ScaleBench {
  private ObjectNode modelClaim;
  private ObjectNode modelVolume;

  @Test
  @Timeout(value = 60, unit = TimeUnit.MINUTES)
  void manyVolumes() {
    try (TimedClaims claims = new TimedClaims()) {
      try (MeasuredController unused = new MeasuredController()) {
        claims.millis(TimedClaims.DAVIT, 1);
      }
      claims.stopWatching();
      // It would write to each copy, which takes hours and changes nothing for Davit.
      Shell.run("kill", Long.toString(ClusterBench.managerPid())).ok();
      modelClaim = API.list(CLAIM, "").get(0);
      modelVolume = API.list(VOLUME, "").get(0);

      addCopies(1, 10_000);
      measure(10_000, 300);
      addCopies(10_000, 100_000);
      // The chart's memory limit.
      measure(100_000, 768);
    }
  }

  private void addCopies(int from, int to) {
    ExecutorService creators = Executors.newFixedThreadPool(16);
    try {
      IntStream.range(from, to)
          .mapToObj(n -> CompletableFuture.runAsync(() -> addCopy(n), creators))
          .toList()
          .forEach(CompletableFuture::join);
    } finally {
      creators.shutdownNow();
    }
  }

  private void addCopy(int number) {
    String name = "copy-%036d".formatted(number);
    ObjectNode claim = renamed(modelClaim, name);
    claim.withObject("/spec").put("volumeName", name);
    String uid = Meta.uid(API.create(CLAIM, claim));
    ObjectNode volume = renamed(modelVolume, name);
    volume.withObject("/spec/claimRef").put("name", name).put("uid", uid);
    volume.withObject("/spec/csi").put("volumeHandle", "v1:heketi:%032x".formatted(number));
    API.create(VOLUME, volume);
  }

  private void measure(int pairs, double mostMib) {
    List<Double> starts = new ArrayList<>();
    List<Double> claims = new ArrayList<>();
    List<Double> memory = new ArrayList<>();
    for (int run = 0; run < Figures.MIN_RUNS; run++) {
      long began = System.nanoTime();
      try (MeasuredController controller = new MeasuredController()) {
        starts.add((System.nanoTime() - began) / 1e9);
        Figures.pause(Duration.ofSeconds(10));
        String name = "new-" + pairs + "-" + run;
        claims.add(Figures.millis(() -> provision(name)));
        memory.add(Figures.peakMib(controller.pid()));
      }
    }
    String size = " with %,d volumes and claims".formatted(pairs);
    Figures.under("controller's peak RSS" + size, memory, "MiB", mostMib);
    Figures.alone("its start, until it works," + size, starts, "s");
    Figures.alone("its first claim, until the volume exists," + size, claims, "ms");
  }

  /** The copy has the annotation with which Kubernetes hands a claim over. */
  private void provision(String name) {
    ObjectNode claim = renamed(modelClaim, name);
    claim.withObject("/spec").remove("volumeName");
    claim.withObject("/metadata/annotations").retain("volume.kubernetes.io/storage-provisioner");
    String volume = "pvc-" + Meta.uid(API.create(CLAIM, claim));
    await()
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(10))
        .until(() -> API.find(VOLUME, "", volume).isPresent());
  }

  private static ObjectNode renamed(ObjectNode model, String name) {
    ObjectNode copy = model.deepCopy();
    copy.withObject("/metadata").put("name", name).remove(List.of("uid", "resourceVersion"));
    return copy;
  }
}
