package io.davit.lab.bench;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Outages;
import io.davit.lab.support.Relay;
import io.davit.lab.support.WatchedController;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.RepeatedTest;

/** Times the controller beside back ends that hang, and after its API server has been silent. */
class OutageBench {
  private static final AtomicInteger RUNS = new AtomicInteger();
  private static final Duration PAUSE = Duration.ofSeconds(25);

  /** Longer than a Heketi request may take, so that the count of threads covers retries too. */
  private static final Duration AFTERMATH = Duration.ofSeconds(35);

  /** What the repetitions of a test have measured so far, by row. */
  private static final Map<String, List<Double>> MEASURED = new HashMap<>();

  private final String namespace = "outage-" + RUNS.incrementAndGet();
  private final HeketiStandIn heketi =
      HeketiStandIn.builder().jobDuration(Duration.ofMillis(200)).start();
  private final Outages outages = new Outages(namespace, heketi);

  @BeforeEach
  void createNamespace() {
    Cluster.API.create(ApiResource.NAMESPACE, ApiResource.NAMESPACE.object("", namespace));
  }

  /** The controller manager gets a new start, since what it has left to do would use its rate. */
  @AfterEach
  void removeEverything() {
    try (heketi;
        outages) {
      Cluster.controlPlane("restart-manager", "--kube-api-qps=1000", "--kube-api-burst=1000");
      outages.removeUnfinishedWork(namespace);
      Cluster.controlPlane("restart-manager");
    }
  }

  @RepeatedTest(Figures.MIN_RUNS)
  void fewClassesThatHang() throws IOException {
    hangingBackEnds(20, 16);
  }

  @RepeatedTest(Figures.MIN_RUNS)
  void manyClassesThatHang() throws IOException {
    hangingBackEnds(100, 3);
  }

  private void hangingBackEnds(int classes, int claimsEach) throws IOException {
    try (WatchedController controller =
        new WatchedController(Cluster.ADMIN_KUBECONFIG, namespace)) {
      outages.queueOnHangingBackEnd(classes, claimsEach);
      note(
          "20 claims to Bound, behind %d of %d classes that hang"
              .formatted(classes * claimsEach, classes),
          outages.bindHealthyClaims("healthy", 20),
          "s",
          40);
      Figures.pause(AFTERMATH);
      String meanwhile = " while %d classes hang".formatted(classes);
      note("the controller's threads" + meanwhile, controller.mostThreads(), "", 200);
      note("Leases lost" + meanwhile, (double) controller.leasesLost(), "", 0);
    }
  }

  @RepeatedTest(Figures.MIN_RUNS)
  void silentApiServer() throws IOException {
    try (Relay relay = new Relay();
        WatchedController unused =
            new WatchedController(relay.kubeconfig(Cluster.ADMIN_KUBECONFIG), namespace)) {
      outages.bindHealthyClaims("before", 16);
      relay.silenceConnections();
      note(
          "one claim to Bound, once all API connections are silent",
          outages.bindHealthyClaims("silenced", 1),
          "s",
          30);
      Outages.whileApiServerIsPaused(() -> Figures.pause(PAUSE));
      note(
          "one claim to Bound, after the API server was paused for 25 s",
          outages.bindHealthyClaims("resumed", 1),
          "s",
          30);
    }
  }

  /** Adds a run to a row, and writes the row after its last run. */
  private static void note(String work, double value, String unit, double limit) {
    List<Double> runs = MEASURED.computeIfAbsent(work, unused -> new ArrayList<>());
    runs.add(value);
    if (runs.size() == Figures.MIN_RUNS) {
      Figures.under(work, runs, unit, limit);
    }
  }
}
