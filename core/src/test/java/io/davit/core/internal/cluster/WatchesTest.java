package io.davit.core.internal.cluster;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.davit.core.internal.objects.Json;
import io.fabric8.kubernetes.api.model.ConfigMap;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.Status;
import io.fabric8.kubernetes.api.model.WatchEvent;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.Watch;
import io.fabric8.kubernetes.client.Watcher;
import io.fabric8.kubernetes.client.WatcherException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Watches of the client that {@link Clients} makes. */
class WatchesTest {
  private static final String TEXT = "Größe 大小 💾";

  private final List<String> upgrades = new CopyOnWriteArrayList<>();
  private final BlockingQueue<String> heard = new LinkedBlockingQueue<>();

  @Test
  void aCharacterSurvivesWhereverTheStreamIsCut() {
    byte[] bytes = Json.write(Json.object().put("text", TEXT)).getBytes(UTF_8);
    for (int cut = 0; cut <= bytes.length; cut++) {
      AsciiWatches.Escaper escaper = new AsciiWatches.Escaper();
      String escaped =
          US_ASCII.decode(escaper.escape(ByteBuffer.wrap(bytes, 0, cut))).toString()
              + US_ASCII.decode(escaper.escape(ByteBuffer.wrap(bytes, cut, bytes.length - cut)));
      assertThat(Json.parse(escaped).path("text").asText()).isEqualTo(TEXT);
    }
  }

  /** An informer lists afresh only if it is told so by a {@link Status}. */
  @Test
  void anEventHoldsAGenericObjectAndAnErrorItsStatus() {
    UntypedWatches reader = new UntypedWatches();
    String added =
        """
        {"type": "ADDED", "new": 1, "object": {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "data": {"b": "c"}}}""";
    String expired =
        """
        {"type": "ERROR", "object": {"apiVersion": "v1", "kind": "Status", "metadata": {}, "status": "Failure", "code": 410}}""";

    assertThat(reader.unmarshal(added, WatchEvent.class).getObject())
        .isInstanceOfSatisfying(
            GenericKubernetesResource.class,
            object -> assertThat(object.<String>get("data", "b")).isEqualTo("c"));
    assertThat(reader.unmarshal(expired, WatchEvent.class).getObject())
        .isInstanceOfSatisfying(
            Status.class, status -> assertThat(status.getCode()).isEqualTo(410));
  }

  @Test
  void aWatchUsesNoWebSocketAndResumesAfterItsConnectionBreaks(@TempDir Path folder)
      throws IOException, InterruptedException {
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::sendTwoEventsAndBreak);
    server.start();
    Path kubeconfig =
        Files.writeString(
            folder.resolve("config"),
            """
            clusters: [{name: a, cluster: {server: 'http://127.0.0.1:%d'}}]
            contexts: [{name: c, context: {cluster: a}}]
            current-context: c
            """
                .formatted(server.getAddress().getPort()));
    try (KubernetesClient client = Clients.connect(Optional.of(kubeconfig));
        Watch unused = client.configMaps().inAnyNamespace().watch(new Listener())) {
      for (int event = 0; event < 4; event++) {
        assertThat(heard.poll(60, SECONDS)).isEqualTo(TEXT);
      }
      assertThat(upgrades).doesNotContain("websocket");
      assertThat(client.getKubernetesSerialization()).isInstanceOf(UntypedWatches.class);
    } finally {
      server.stop(0);
    }
  }

  private void sendTwoEventsAndBreak(HttpExchange exchange) throws IOException {
    upgrades.addAll(exchange.getRequestHeaders().getOrDefault("Upgrade", List.of()));
    String event =
        """
        {"type": "ADDED", "object": {"apiVersion": "v1", "kind": "ConfigMap", \
        "metadata": {"name": "a", "resourceVersion": "1"}, "data": {"text": "%s"}}}
        """
            .formatted(TEXT);
    exchange.sendResponseHeaders(200, 0);
    for (int i = 0; i < 2; i++) {
      exchange.getResponseBody().write(event.getBytes(UTF_8));
      exchange.getResponseBody().flush();
    }
    throw new IOException("the server closes the connection when its handler throws");
  }

  private final class Listener implements Watcher<ConfigMap> {
    @Override
    public void eventReceived(Action action, ConfigMap object) {
      heard.add(object.getData().get("text"));
    }

    @Override
    public void onClose(WatcherException cause) {
      heard.add(cause.toString());
    }
  }
}
