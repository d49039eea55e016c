package io.davit.lab.bench;

import static io.davit.lab.bench.Figures.MIN_RUNS;
import static io.davit.lab.bench.Figures.pause;
import static io.davit.lab.bench.TimedClaims.DAVIT;
import static io.davit.lab.bench.TimedClaims.FLOOR;
import static io.davit.lab.bench.TimedClaims.PEER;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Compares Davit's controller, cold and warm, with the floor and the peer on one cluster. */
@Timeout(value = 30, unit = TimeUnit.MINUTES)
class ClusterBench {
  private static final int BURST = 200;
  private static final int SINGLES = 11;
  private static final int DEFAULT_RATE = 20;
  private static final int LIFTED_RATE = 1000;

  private final TimedClaims claims = new TimedClaims();
  private final List<Double> floor = new ArrayList<>();
  private final List<Double> peer = new ArrayList<>();
  private final List<Double> cold = new ArrayList<>();
  private final List<Double> warm = new ArrayList<>();
  private final List<Double> ourMemory = new ArrayList<>();
  private final List<Double> peerMemory = new ArrayList<>();

  @AfterEach
  void stop() {
    claims.close();
  }

  @Test
  void oneClaim() {
    restartManager(DEFAULT_RATE);
    for (int run = 0; run < SINGLES; run++) {
      single(FLOOR);
      single(PEER);
      try (MeasuredController unused = new MeasuredController()) {
        cold.add(single(DAVIT));
      }
    }
    try (MeasuredController unused = new MeasuredController()) {
      for (int run = 0; run < SINGLES; run++) {
        single(DAVIT);
      }
      for (int run = 0; run < SINGLES; run++) {
        floor.add(single(FLOOR));
        warm.add(single(DAVIT));
        peer.add(single(PEER));
      }
      claims.deleteAll();
    }
    report("one claim to Bound", "ms", 1.2, 1.25);
  }

  @Test
  void burstAtTheDefaultRate() {
    bursts(DEFAULT_RATE);
    report("200 claims, the controller manager's default rate", "s", 1.15, 1.15);
  }

  @Test
  void burstWithTheRateLifted() {
    bursts(LIFTED_RATE);
    report("200 claims, its rate limit lifted", "s", 1.4, 1.15);
    Figures.atMost(
        "controller's peak RSS after both bursts",
        ourMemory,
        "MiB",
        "the peer's process",
        peerMemory,
        0.85);
  }

  /** Paced, so that the controller manager's rate limit plays no part. */
  private double single(String className) {
    pause(TimedClaims.JOB);
    return claims.millis(className, 1);
  }

  private void bursts(int rate) {
    for (int run = 0; run < MIN_RUNS; run++) {
      floor.add(burst(FLOOR, rate));
      try (MeasuredController controller = new MeasuredController()) {
        cold.add(burst(DAVIT, rate));
        warm.add(burst(DAVIT, rate));
        ourMemory.add(Figures.peakMib(controller.pid()));
        peer.add(burst(PEER, rate));
        peerMemory.add(Figures.peakMib(managerPid()));
        restartManager(LIFTED_RATE);
        claims.deleteAll();
      }
    }
  }

  /** Starts a new controller manager: the last one's unwritten events would use up its rate. */
  private double burst(String className, int rate) {
    restartManager(rate);
    pause(Duration.ofSeconds(3));
    return claims.millis(className, BURST) / 1000;
  }

  /** Returns once it binds a claim. That is one of the floor's, so a cold Davit stays cold. */
  private void restartManager(int rate) {
    Cluster.controlPlane(
        "restart-manager",
        "--kube-api-qps=" + rate,
        "--kube-api-burst=" + (rate == DEFAULT_RATE ? 30 : 2 * rate));
    claims.millis(FLOOR, 1);
  }

  private void report(String work, String unit, double coldTarget, double warmTarget) {
    String against = "peer " + Figures.figure(peer, unit) + ", floor";
    Figures.atMost(work + ", cold", cold, unit, against, floor, coldTarget);
    Figures.atMost(work + ", warm", warm, unit, against, floor, warmTarget);
  }

  static long managerPid() {
    return Long.parseLong(Shell.bash("cut -d' ' -f1 " + Archive.labState("k8s/manager.pid")));
  }
}
