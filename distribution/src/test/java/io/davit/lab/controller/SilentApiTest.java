package io.davit.lab.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Outages;
import io.davit.lab.support.Relay;
import io.davit.lab.support.WatchedController;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** A controller whose connections stay open and carry nothing. */
class SilentApiTest extends ClusterFixture {
  @Test
  void itReplacesSilentConnectionsAndIsNotReadyWhileTheServerIsPaused() throws IOException {
    try (Outages outages = new Outages(namespace, heketi);
        Relay relay = new Relay();
        WatchedController controller =
            new WatchedController(relay.kubeconfig(KUBECONFIG), SYSTEM)) {
      // A burst leaves many idle connections, each of which could cost a time-out.
      outages.bindHealthyClaims("before", 16);

      relay.silenceConnections();
      System.out.printf(
          "a claim was bound %.1f s after the connections fell silent%n",
          outages.bindHealthyClaims("silenced", 1));
      eventually(() -> assertThat(controller.status("/readyz")).isEqualTo(200));

      long lostBefore = controller.leasesLost();
      Outages.whileApiServerIsPaused(
          () -> {
            eventually(() -> assertThat(controller.status("/readyz")).isEqualTo(503));
            eventually(() -> assertThat(controller.leasesLost()).isGreaterThan(lostBefore));
            assertThat(controller.status("/readyz")).isEqualTo(503);
            assertThat(controller.status("/healthz")).isEqualTo(200);
          });
      System.out.printf(
          "a claim was bound %.1f s after the API server went on%n",
          outages.bindHealthyClaims("resumed", 1));
      eventually(() -> assertThat(controller.status("/readyz")).isEqualTo(200));

      for (String batch : new String[] {"before", "silenced", "resumed"}) {
        outages.deleteClaims(batch);
      }
      awaitNothingLeft();
    }
  }
}
