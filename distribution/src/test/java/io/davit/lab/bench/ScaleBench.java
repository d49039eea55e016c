package io.davit.lab.bench;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Starts the controller on ever larger clusters. */
class ScaleBench {
  private static final int CHARTS_LIMIT_MIB = 768;

  @Test
  @Timeout(value = 60, unit = TimeUnit.MINUTES)
  void manyObjects() {
    try (TimedClaims claims = new TimedClaims()) {
      CrowdedCluster cluster = new CrowdedCluster(claims);
      cluster.addVolumes(2, 10_000);
      measure(cluster, "10,000 volumes and claims", 300);
      cluster.addVolumes(10_000, 100_000);
      measure(cluster, "100,000 volumes and claims", CHARTS_LIMIT_MIB);
      cluster.addClasses(1_000);
      cluster.addSnapshots(10_000);
      measure(cluster, "those, 10,000 snapshots and 1,000 classes", CHARTS_LIMIT_MIB);
    }
  }

  private static void measure(CrowdedCluster cluster, String size, double mostMib) {
    List<Double> starts = new ArrayList<>();
    List<Double> claims = new ArrayList<>();
    List<Double> memory = new ArrayList<>();
    for (int run = 0; run < Figures.MIN_RUNS; run++) {
      long began = System.nanoTime();
      try (MeasuredController controller = new MeasuredController()) {
        controller.awaitLine("serving snapshots");
        starts.add((System.nanoTime() - began) / 1e9);
        Figures.pause(Duration.ofSeconds(10));
        claims.add(Figures.millis(() -> cluster.provision("new-" + UUID.randomUUID())));
        memory.add(Figures.peakMib(controller.pid()));
      }
    }
    Figures.under("controller's peak RSS with " + size, memory, "MiB", mostMib);
    Figures.alone("its start, until it works, with " + size, starts, "s");
    Figures.alone("its first claim, until the volume exists, with " + size, claims, "ms");
  }
}
