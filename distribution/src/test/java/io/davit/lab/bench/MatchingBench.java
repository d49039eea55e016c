package io.davit.lab.bench;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.davit.core.internal.objects.ClaimObject;
import io.davit.core.internal.objects.MemoryVolumeIndex;
import io.davit.core.internal.objects.Mismatches;
import io.davit.core.internal.objects.VolumeMatcher;
import io.davit.core.internal.objects.VolumeObject;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.TimeValue;

public class MatchingBench {
  @Test
  void matchAClaim() throws RunnerException {
    Map<String, List<Double>> micros = new HashMap<>();
    for (RunResult result :
        new Runner(
                new OptionsBuilder()
                    .include("MatchingBench")
                    .mode(Mode.AverageTime)
                    .timeUnit(TimeUnit.MICROSECONDS)
                    .forks(1)
                    .jvmArgs("-Xms2g", "-XX:+UseSerialGC")
                    .warmupIterations(3)
                    .warmupTime(TimeValue.seconds(1))
                    .measurementIterations(5)
                    .measurementTime(TimeValue.seconds(1))
                    .shouldFailOnError(true)
                    .build())
            .run()) {
      micros.put(
          result.getPrimaryResult().getLabel() + result.getParams().getParam("count"),
          result.getAggregatedResult().getIterationResults().stream()
              .map(iteration -> iteration.getPrimaryResult().getScore())
              .toList());
    }
    List<Double> ours = micros.get("indexed100000");
    String work = "match a claim among 100,000 volumes";
    Figures.asFast(work, ours, "µs", "a plain scan", micros.get("scanned100000"), 100);
    Figures.atMost(work, ours, "µs", "among 10,000", micros.get("indexed10000"), 2);
  }

  /**
   * Free volumes of four classes, three sets of modes and ten zones; half the claims select a zone.
   */
  @State(Scope.Thread)
  public static class Pool {
    private static final List<String> MODES =
        List.of("\"ReadWriteOnce\"", "\"ReadWriteMany\"", "\"ReadWriteOnce\",\"ReadWriteMany\"");

    @Param({"10000", "100000"})
    public int count;

    private final MemoryVolumeIndex index = new MemoryVolumeIndex();
    private final List<VolumeObject> volumes = new ArrayList<>();
    private final List<ClaimObject> claims = new ArrayList<>();
    private int turn;

    @Setup
    public void fill() throws IOException {
      ObjectMapper json = new ObjectMapper();
      Random random = new Random(1);
      for (int n = 0; n < count; n++) {
        volumes.add(
            new VolumeObject(
                json.readTree(
                    """
            {"metadata": {"name": "v%d", "labels": {"zone": "z%d"}}, "status": {"phase": "Available"},
             "spec": {"storageClassName": "c%d", "accessModes": [%s], "capacity": {"storage": "%dGi"}}}
            """
                        .formatted(
                            n,
                            random.nextInt(10),
                            random.nextInt(4),
                            MODES.get(random.nextInt(3)),
                            1 + random.nextInt(1000)))));
      }
      volumes.forEach(index::put);
      for (int n = 0; n < 1000; n++) {
        String selector =
            n % 2 == 0
                ? ""
                : "\"selector\": {\"matchLabels\": {\"zone\": \"z%d\"}},"
                    .formatted(random.nextInt(10));
        claims.add(
            new ClaimObject(
                json.readTree(
                    """
            {"metadata": {"name": "c", "namespace": "n"},
             "spec": {%s "storageClassName": "c%d", "accessModes": [%s], "resources": {"requests": {"storage": "%dGi"}}}}
            """
                        .formatted(
                            selector,
                            random.nextInt(4),
                            MODES.get(random.nextInt(3)),
                            1 + random.nextInt(900)))));
      }
    }

    @Benchmark
    public VolumeObject indexed() {
      return VolumeMatcher.find(nextClaim(), index, Optional.empty()).orElseThrow();
    }

    /** Turns a volume down by its cheapest test first, as a careful scan would. */
    @Benchmark
    public VolumeObject scanned() {
      ClaimObject claim = nextClaim();
      String className = claim.className();
      return volumes.stream()
          .filter(
              volume ->
                  volume.className().equals(className)
                      && Mismatches.of(claim, volume, Optional.empty()).isEmpty())
          .min(
              Comparator.comparing((VolumeObject volume) -> volume.accessModes().size())
                  .thenComparing(VolumeObject::capacityBytes))
          .orElseThrow();
    }

    private ClaimObject nextClaim() {
      turn = (turn + 1) % claims.size();
      return claims.get(turn);
    }
  }
}
