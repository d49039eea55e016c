package io.davit.core.internal.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.Davit;
import io.davit.core.VolumeSpec;
import io.davit.core.internal.calls.CallWatcher;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.kubernetes.KubernetesController;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientBuilder;
import io.fabric8.kubernetes.client.http.BasicBuilder;
import io.fabric8.kubernetes.client.http.HttpRequest;
import io.fabric8.kubernetes.client.http.Interceptor;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;

/** The controller among back ends that hang, and on connections that fall silent. */
class OutagesTest extends ControllerFixture {
  private static final String LOCAL = "local.davit.io";

  @Test
  void moreHangingClassesThanPlacesLeaveRoomAndLoseNothing() {
    int crowd = 50;
    CountDownLatch gate = holdAt("provisioned");
    storageClass("healthy", "{'provisioner':'%s'}".formatted(LOCAL));
    start();
    for (int i = 0; i < crowd; i++) {
      storageClass("hanging" + i, "{}");
      claim("waiting" + i, "hanging" + i);
    }
    awaitEvent("ProvisioningFailed: .*work for other classes needed its place.*");

    provisioned(
        claim(
            "data",
            "healthy",
            claim -> claim.withObject("/metadata/annotations").put(HAND_OFF, LOCAL)));

    assertThat(admin.list(ApiResource.VOLUME, "")).hasSize(1);
    awaitCalls("interrupted", 1);
    gate.countDown();
    eventually(() -> assertThat(admin.list(ApiResource.VOLUME, "")).hasSize(crowd + 1));
    assertThat(backEnd.volumes).hasSize(crowd);
    assertThat(backEnd.count("abandon")).isZero();
  }

  @Test
  void aCallThatIgnoresBeingCutShortLingersUntilItEnds() {
    Semaphore gate = new Semaphore(0);
    backEnd.script.put("provision", gate::acquireUninterruptibly);
    List<CallWatcher.Call> calls = new CopyOnWriteArrayList<>();
    CallWatcher watcher =
        new CallWatcher() {
          @Override
          protected void began(Call call) {
            calls.add(call);
          }

          @Override
          protected void returned(boolean succeeded) {}
        };
    VolumeSpec spec = VolumeSpec.builder("data", "scripted").size("1Gi").groupId(2000).build();
    try (Davit davit = runtime().installation(admin.installation()).build()) {
      CompletableFuture<?> caller =
          CompletableFuture.supplyAsync(() -> watcher.during(() -> davit.provision(spec)));
      awaitCalls("provision", 1);
      eventually(() -> assertThat(calls).anyMatch(CallWatcher.Call::asksBackEnd));
      assertThat(calls).noneMatch(CallWatcher.Call::lingers);

      eventually(
          () -> {
            calls.forEach(CallWatcher.Call::cutShort);
            assertThat(caller).isDone();
          });

      assertThatThrownBy(caller::join)
          .cause()
          .isInstanceOfSatisfying(
              StorageException.class,
              error -> assertThat(error.kind()).isEqualTo(ErrorKind.OUTCOME_UNKNOWN));
      assertThat(calls).anyMatch(CallWatcher.Call::lingers);
      gate.release();
      eventually(() -> assertThat(calls).noneMatch(CallWatcher.Call::lingers));
    }
  }

  @Test
  void aHostsOwnClientLendsItsInterceptorsAndSilenceIsSurvived() {
    try (KubernetesClient hosts = plainClientNamedByAnInterceptor();
        KubernetesController controller =
            KubernetesController.builder(hosts, runtime())
                .namespace("davit")
                .leaseDuration(Duration.ofSeconds(8))
                .start()) {
      provisioned(claim("before", "fast"));
      assertThat(server.requests("PUT leases/.*")).isNotEmpty();

      server.silenceConnections();

      provisioned(claim("after", "fast"));
      eventually(() -> assertThat(controller.isReady()).isTrue());
      assertThat(controller.isHealthy()).isTrue();
    }
  }

  private KubernetesClient plainClientNamedByAnInterceptor() {
    Config config = Config.empty();
    config.setMasterUrl(client.getMasterUrl().toString());
    Interceptor naming =
        new Interceptor() {
          @Override
          public void before(BasicBuilder builder, HttpRequest request, RequestTags tags) {
            builder.setHeader("User-Agent", "davit");
          }
        };
    return new KubernetesClientBuilder()
        .withConfig(config)
        .withHttpClientBuilderConsumer(http -> http.addOrReplaceInterceptor("name", naming))
        .build();
  }
}
