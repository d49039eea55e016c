package io.davit.core.internal.cluster;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpServer;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.ListOptionsBuilder;
import io.fabric8.kubernetes.client.Config;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.RequestConfigBuilder;
import io.fabric8.kubernetes.client.Watch;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** What a client that {@link Clients} makes does when its connections fall silent. */
@Timeout(120)
class ConnectionsTest {
  private final FakeApiServer server = new FakeApiServer();
  private final KubernetesClient client = server.client("davit");
  private final KubernetesClient admin = server.client("admin");
  private final List<String> heard = new CopyOnWriteArrayList<>();

  ConnectionsTest() throws IOException {}

  @AfterEach
  void stop() {
    client.close();
    admin.close();
    server.close();
  }

  @Test
  void aRequestThatMeetsSilenceIsRetriedOnANewConnectionAndTakesTheWatchesAlong() {
    ClusterApi api = new ClusterApi(withTimeoutAndRetries(client, 1000, 8));
    try (Watch unused = watch(600)) {
      create("before");
      awaitHeard("before");
      String installation = api.installation();

      server.silenceConnections();
      create("after");

      assertThat(api.installation()).isEqualTo(installation);
      awaitHeard("before", "after");
    }
  }

  @Test
  void aWatchNoticesSilenceByItself() {
    try (Watch unused = watch(2)) {
      create("before");
      awaitHeard("before");
      server.silenceConnections();
      create("after");
      awaitHeard("before", "after");
    }
  }

  @Test
  void anAnswerThatStopsAfterItsHeadersTimesOut() throws IOException {
    HttpServer halting =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    halting.createContext(
        "/",
        exchange -> {
          exchange.sendResponseHeaders(200, 100);
          exchange.getResponseBody().write('{');
          exchange.getResponseBody().flush();
        });
    halting.start();
    Config config = Config.empty();
    config.setMasterUrl("http://127.0.0.1:" + halting.getAddress().getPort());
    try (KubernetesClient waiting = Clients.open(config, Optional.empty())) {
      assertThatThrownBy(() -> withTimeoutAndRetries(waiting, 1000, 0).configMaps().list())
          .hasRootCauseInstanceOf(SocketTimeoutException.class);
    } finally {
      halting.stop(0);
    }
  }

  @Test
  void aControllersRequestsWaitInLineAndItsLeaseDoesNot() throws Exception {
    client.getConfiguration().setRequestTimeout(600_000);
    server.held = "GET configmaps/.*";
    ExecutorService workers = Executors.newCachedThreadPool();
    try (ControllerClients clients =
        new ControllerClients(new ClusterApi(client), Duration.ofSeconds(10))) {
      List<Future<?>> reads = new ArrayList<>();
      for (int i = 0; i < 40; i++) {
        reads.add(workers.submit(() -> clients.work().find(ApiResource.CONFIG_MAP, "a", "b")));
      }
      await().atMost(Duration.ofMinutes(1)).until(() -> server.requests("GET .*").size() >= 16);

      assertThat(clients.lease().find(ApiResource.LEASE, "a", "b")).isEmpty();
      assertThat(server.requests("GET configmaps/b")).hasSize(16);

      server.heal();
      for (Future<?> read : reads) {
        assertThat(read.get()).isEqualTo(Optional.empty());
      }
    } finally {
      workers.shutdownNow();
    }
  }

  private static KubernetesClient withTimeoutAndRetries(
      KubernetesClient client, int millis, int retries) {
    return client
        .newClient(
            new RequestConfigBuilder(client.getConfiguration().getRequestConfig())
                .withRequestTimeout(millis)
                .withRequestRetryBackoffLimit(retries)
                .build())
        .adapt(KubernetesClient.class);
  }

  private void create(String name) {
    new ClusterApi(admin).create(ApiResource.CONFIG_MAP, ApiResource.CONFIG_MAP.object("a", name));
  }

  private void awaitHeard(String... names) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(() -> assertThat(heard.stream().distinct()).containsExactly(names));
  }

  private Watch watch(long timeoutSeconds) {
    return client
        .configMaps()
        .inAnyNamespace()
        .watch(
            new ListOptionsBuilder().withTimeoutSeconds(timeoutSeconds).build(),
            new Watcher<>() {
              @Override
              public void eventReceived(Action action, ConfigMap object) {
                heard.add(object.getMetadata().getName());
              }

              @Override
              public void onClose(WatcherException cause) {
                heard.add(cause.toString());
              }
            });
  }
}
