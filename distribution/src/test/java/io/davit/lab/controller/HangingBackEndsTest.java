package io.davit.lab.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.lab.support.Outages;
import io.davit.lab.support.WatchedController;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** A healthy class beside many whose Heketi accepts connections and never answers. */
class HangingBackEndsTest extends ClusterFixture {
  @Test
  void aHealthyClassIsServedInOneTermWithBoundedThreads() throws IOException {
    try (Outages outages = new Outages(namespace, heketi)) {
      try (WatchedController controller = new WatchedController(KUBECONFIG, SYSTEM)) {
        outages.queueOnHangingBackEnd(20, 16);

        double seconds = outages.bindHealthyClaims("healthy", 20);

        System.out.printf(
            "20 healthy claims bound in %.1f s; at most %d threads%n",
            seconds, controller.mostThreads());
        assertThat(outages.pendingClaims()).isEqualTo(320);
        outages.deleteClaims("healthy");
        eventually(() -> assertThat(API.list(ApiResource.VOLUME, "")).isEmpty());
        assertThat(controller.terms()).isOne();
        assertThat(controller.leasesLost()).isZero();
        assertThat(controller.mostThreads()).isBetween(20, 200);
      } finally {
        outages.removeUnfinishedWork(SYSTEM);
      }
    }
  }
}
