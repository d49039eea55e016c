package io.davit.lab.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.internal.objects.Json;
import io.davit.standin.azure.AzureStandIn;
import io.davit.standin.heketi.HeketiStandIn;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;

/** One controller process for all the tests of a class, whose log is checked at the end. */
abstract class ProcessFixture extends ClusterFixture {
  static Replica controller;

  @BeforeAll
  static void startController() {
    controller =
        new Replica(
                "--take-over=kubernetes.io/glusterfs",
                "--take-over=kubernetes.io/azure-file",
                "--log-format=json",
                "-v")
            .ready();
  }

  @AfterAll
  static void itStopsCleanlyAndHasShownNoKey() {
    try (Replica stopping = controller) {
      // An intent leaves the count only after its ConfigMap has gone.
      eventually(
          () -> assertThat(stopping.fetch("/metrics")).contains("davit_controller_intents 0"));
      String metrics = stopping.fetch("/metrics");
      assertThat(stopping.fetch("/healthz")).isEqualTo("ok\n");
      assertThat(metrics)
          .contains("davit_controller_runs_seconds_count", "davit_operations_seconds_count");
      String log = stopping.terminate().failed(0);
      assertThat(log.lines())
          .allSatisfy(
              line ->
                  assertThat(Json.parse(line).path("level").asText())
                      .as(line)
                      .isIn("DEBUG", "INFO", "WARN"));
      assertThat(log + metrics + API.list(ApiResource.EVENT, ""))
          .doesNotContain(HeketiStandIn.KEY, AzureStandIn.CLIENT_SECRET);
      assertThat(
              API.find(ApiResource.LEASE, SYSTEM, WellKnownNames.LEASE)
                  .orElseThrow()
                  .at("/spec/holderIdentity")
                  .asText())
          .isEmpty();
    }
  }
}
