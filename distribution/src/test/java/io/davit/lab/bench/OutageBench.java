package io.davit.lab.bench;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Outages;
import io.davit.lab.support.Relay;
import io.davit.lab.support.WatchedController;
import io.davit.standin.heketi.HeketiStandIn;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Times the controller beside back ends that hang, and after its API server has been silent. */
class OutageBench {
  private static final AtomicInteger RUNS = new AtomicInteger();
  private static final Duration PAUSE = Duration.ofSeconds(25);

  /** Longer than a Heketi request may take, so that the count of threads covers retries too. */
  private static final Duration AFTERMATH = Duration.ofSeconds(35);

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

  @ParameterizedTest
  @CsvSource({"20, 16", "100, 3"})
  void hangingBackEnds(int classes, int claimsEach) throws IOException {
    try (WatchedController controller =
        new WatchedController(Cluster.ADMIN_KUBECONFIG, namespace)) {
      outages.queueOnHangingBackEnd(classes, claimsEach);
      Figures.under(
          "20 claims to Bound, behind %d of %d classes that hang"
              .formatted(classes * claimsEach, classes),
          outages.bindHealthyClaims("healthy", 20),
          "s",
          40);
      Figures.pause(AFTERMATH);
      int threads = controller.mostThreads();
      Figures.row(
          "the controller's threads meanwhile", "" + threads, "", "", "≤ 200", threads <= 200);
      long lost = controller.leasesLost();
      Figures.row("Leases lost meanwhile", "" + lost, "", "", "0", lost == 0);
    }
  }

  @Test
  void silentApiServer() throws IOException {
    try (Relay relay = new Relay();
        WatchedController unused =
            new WatchedController(relay.kubeconfig(Cluster.ADMIN_KUBECONFIG), namespace)) {
      outages.bindHealthyClaims("before", 16);
      relay.silenceConnections();
      Figures.under(
          "one claim to Bound, once all API connections are silent",
          outages.bindHealthyClaims("silenced", 1),
          "s",
          30);
      Outages.whileApiServerIsPaused(() -> Figures.pause(PAUSE));
      Figures.under(
          "one claim to Bound, after the API server was paused for 25 s",
          outages.bindHealthyClaims("resumed", 1),
          "s",
          30);
    }
  }
}
