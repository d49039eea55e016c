package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.api.ObjectRef;
import io.davit.api.PluginInfo;
import io.davit.api.StoragePlugin;
import io.davit.api.host.Secrets;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.Meta;
import io.davit.core.internal.cluster.WellKnownNames;
import io.davit.core.kubernetes.KubernetesController;
import jakarta.inject.Inject;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class LeadershipTest extends ControllerFixture {
  @Test
  void aLeaderThatCannotRenewStopsItsCallsAndComesBackLater() {
    lease = Duration.ofSeconds(2);
    holdAt("provisioned");
    Supervisor controller = start();
    String volume = claim("data", "fast");
    awaitCalls("provisioned", 1);
    server.refuse("\\w+ leases/.*", 500, Integer.MAX_VALUE);
    awaitCalls("interrupted", 1);
    assertThat(controller.isLeader()).isFalse();
    assertThat(controller.isReady()).isFalse();
    assertThat(controller.isHealthy()).isTrue();
    assertThat(admin.list(ApiResource.VOLUME, "")).isEmpty();
    backEnd.script.clear();
    server.heal();
    provisioned(volume);
    assertThat(backEnd.volumes).hasSize(1);
  }

  @Test
  void aRivalsLeaseIsRespectedWhateverItsClockSaysUntilItFallsSilent() {
    lease = Duration.ofSeconds(2);
    ObjectNode held = ApiResource.LEASE.object("davit", WellKnownNames.LEASE);
    held.set(
        "spec",
        json(
            "{'holderIdentity':'rival','leaseDurationSeconds':3600,'renewTime':'2001-01-01T00:00:00.000000Z'}"));
    admin.create(ApiResource.LEASE, held);
    Supervisor standby = start();
    String volume = claim("data", "fast");
    eventually(() -> assertThat(server.requests("GET leases/.*")).hasSizeGreaterThan(2));
    assertThat(standby.isLeader()).isFalse();
    assertThat(server.requests("(?!GET (leases|namespaces)/).*")).isEmpty();
    admin.patch(ApiResource.LEASE, held, json("{'spec':{'leaseDurationSeconds':1}}"));
    provisioned(volume);
  }

  @Test
  void theLeaseSaysWhetherAShellHereFindsRsync() throws Exception {
    start();
    boolean found = new ProcessBuilder("sh", "-c", "command -v rsync").start().waitFor() == 0;
    ObjectNode held = admin.find(ApiResource.LEASE, "davit", WellKnownNames.LEASE).orElseThrow();
    assertThat(Meta.annotation(held, WellKnownNames.HAS_RSYNC)).isEqualTo(String.valueOf(found));
  }

  @Test
  void aHostStartsItWithItsOwnClientAndGetsTheLeaseAndItsMetersBack() {
    try (KubernetesController controller =
        KubernetesController.builder(client, runtime())
            .namespace("davit")
            .meterRegistry(meters)
            .start()) {
      provisioned(claim("data", "fast"));
      assertThat(controller.isLeader()).isTrue();
      assertThat(meters.get("davit.controller.leader").gauge().value()).isOne();
      assertThat(meters.get("davit.operations").tag("operation", "provision").timer().count())
          .isOne();
    }
    assertThat(
            new ClusterApi(client)
                .find(ApiResource.LEASE, "davit", WellKnownNames.LEASE)
                .orElseThrow()
                .at("/spec/holderIdentity")
                .asText())
        .isEmpty();
    assertThat(meters.find("davit.controller.leader").gauge()).isNull();
    eventually(
        () ->
            assertThat(Thread.getAllStackTraces().keySet())
                .noneMatch(thread -> thread.getName().startsWith("davit-controller")));
  }

  @Test
  void aWrongSettingOrAMissingRightFailsTheStart() {
    assertThatThrownBy(() -> start("kubernetes.io/gluster"))
        .hasMessageContaining("stand in for kubernetes.io/glusterfs");
    server.refuse("POST leases", 403, 1);
    assertThatThrownBy(this::start)
        .hasMessageContaining("cannot create Lease davit/davit-controller: it is forbidden");
  }

  @Test
  void aCallInFlightIsFinishedWhenTheControllerIsStopped() {
    drain = Duration.ofMinutes(5);
    CountDownLatch gate = holdAt("provisioned");
    Supervisor controller = start();
    String volume = claim("data", "fast");
    awaitCalls("provisioned", 1);

    CompletableFuture<Void> stopped = CompletableFuture.runAsync(controller::close);
    eventually(() -> assertThat(controller.isReady()).isFalse());
    remains(() -> assertThat(stopped).isNotDone());
    gate.countDown();
    stopped.join();

    assertThat(admin.find(ApiResource.VOLUME, "", volume)).isPresent();
    assertThat(backEnd.count("interrupted")).isZero();
  }

  @Test
  void aStoppingLeaderCutsItsCallsShortOnceAnotherHasTheLease() {
    lease = Duration.ofSeconds(6);
    drain = Duration.ofMinutes(5);
    holdAt("provisioned");
    Supervisor controller = start();
    claim("data", "fast");
    awaitCalls("provisioned", 1);
    CompletableFuture<Void> stopped = CompletableFuture.runAsync(controller::close);
    eventually(() -> assertThat(controller.isReady()).isFalse());

    admin.patch(
        ApiResource.LEASE,
        ApiResource.LEASE.object("davit", WellKnownNames.LEASE),
        json("{'spec':{'holderIdentity':'rival','leaseDurationSeconds':3600}}"));

    awaitCalls("interrupted", 1);
    stopped.join();
    assertThat(leaseHolder()).isEqualTo("rival");
  }

  @Test
  void theLeaseIsHandedBackThoughItsLastRenewalFailed() {
    lease = Duration.ofSeconds(45);
    Supervisor controller = start();
    eventually(() -> assertThat(controller.isReady()).isTrue());
    server.refuse("PUT leases/.*", 500, Integer.MAX_VALUE);
    eventually(() -> assertThat(controller.isReady()).isFalse());

    server.heal();
    controller.close();

    assertThat(leaseHolder()).isEmpty();
  }

  private String leaseHolder() {
    return admin
        .find(ApiResource.LEASE, "davit", WellKnownNames.LEASE)
        .orElseThrow()
        .at("/spec/holderIdentity")
        .asText();
  }

  @Test
  void aRoleThatCannotWatchFailsTheStart() {
    server.barred = "persistentvolumes";
    assertThatThrownBy(this::start)
        .hasMessageContaining("lacks the right to watch persistentvolumes");
  }

  @Test
  void aPluginMayReadASecretBeforeAnyControllerLeads() {
    create(ApiResource.SECRET, "settings", "{'data':{'key':'dmFsdWU='}}");
    try (KubernetesController unused =
        KubernetesController.builder(client, runtime().plugin(EagerPlugin.class))
            .namespace("davit")
            .start()) {
      assertThat(server.requests("GET secrets/settings")).isNotEmpty();
    }
  }

  public static final class EagerPlugin implements StoragePlugin {
    @Inject
    public EagerPlugin(Secrets secrets) {
      secrets.find(ObjectRef.of("team", "settings"));
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("eager").build();
    }
  }
}
