package io.davit.csi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.davit.api.Volume;
import io.davit.core.kubernetes.KubernetesCluster;
import io.davit.csi.MountOwners.Notice;
import io.davit.csi.MountOwners.Reason;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The agent's events, against an API server that allows only what the chart lets it do. */
class ClusterOwnersTest {
  private final List<JsonNode> events = new CopyOnWriteArrayList<>();
  private volatile boolean mayListPods = true;
  private volatile String attachment = "";
  private HttpServer server;
  private KubernetesCluster cluster;

  @BeforeEach
  void start(@TempDir Path folder) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::answer);
    server.start();
    String config =
        """
        clusters: [{name: a, cluster: {server: 'http://127.0.0.1:%d'}}]
        contexts: [{name: c, context: {cluster: a}}]
        current-context: c
        """
            .formatted(server.getAddress().getPort());
    cluster = KubernetesCluster.connect(Files.writeString(folder.resolve("config"), config));
  }

  @AfterEach
  void stop() {
    cluster.close();
    server.stop(0);
  }

  @Test
  void eachClaimOfASharedMountHearsOnlyOfItsOwnPods() {
    tell(List.of(target("u1", "shop"), target("u2", "bank"), target("left", "shop")));

    assertThat(events)
        .map(
            event ->
                event.at("/involvedObject").toString() + event.at("/type") + event.at("/message"))
        .satisfiesExactly(
            bank -> assertThat(bank).contains("uid-bank").endsWith("new mount: bank-2.\""),
            shop ->
                assertThat(shop)
                    .contains("PersistentVolumeClaim", "uid-shop", "Warning")
                    .endsWith(
                        "On node n1, it is new. These pods must restart to see the new mount: shop-1.\""));
  }

  @Test
  void thePodOfARawVolumeMustBeReplaced() {
    tell(List.of(Path.of("/k/plugins/kubernetes.io/csi/volumeDevices/publish/shop/u1")));

    assertThat(message()).endsWith("must be replaced to see the new mount: shop-1.");
  }

  @Test
  void withoutTheRightToListPodsAsManyUidsAsFitAreGiven() {
    mayListPods = false;

    tell(IntStream.range(100, 300).mapToObj(i -> target("u" + i, "shop")).toList());

    assertThat(message()).containsPattern(": UID u100, UID u101, .* and 1\\d\\d more\\.$");
  }

  @Test
  void onlyAnAttachmentToThisNodeThatIsToStayCounts() {
    Volume disk = Volume.builder("iscsi.davit.io").handle("v1:a").build();
    MountOwners here = new ClusterOwners(cluster.node("n1"));

    attachment = "{\"metadata\": {}, \"status\": {\"attached\": true}}";
    assertThat(here.confirmAttached(disk)).isTrue();
    assertThat(new ClusterOwners(cluster.node("n2")).confirmAttached(disk)).isFalse();
    attachment = attachment.replace("{}", "{\"deletionTimestamp\": \"2026-01-01T00:00:00Z\"}");
    assertThat(here.confirmAttached(disk)).isFalse();
  }

  private void tell(List<Path> targets) {
    new ClusterOwners(cluster.node("n1"))
        .tell("shop", new Notice(Reason.MOUNT_REPAIRED, "it is new", targets, targets));
  }

  private String message() {
    assertThat(events).hasSize(1);
    return events.get(0).path("message").asText();
  }

  private static Path target(String pod, String volume) {
    return Path.of("/k/pods", pod, "volumes/kubernetes.io~csi", volume, "mount");
  }

  /** The volume NAME is bound to the claim "data" in the namespace NAME. */
  private void answer(HttpExchange exchange) throws IOException {
    String request = exchange.getRequestMethod() + " " + exchange.getRequestURI().getPath();
    String name = request.split("/", -1)[4];
    int status = 200;
    String body;
    if (request.startsWith("GET /api/v1/persistentvolumes/")) {
      body =
          """
          {"apiVersion": "v1", "kind": "PersistentVolume", "metadata": {"name": "%1$s"},
           "spec": {"claimRef": {"namespace": "%1$s", "name": "data", "uid": "uid-%1$s"}}}"""
              .formatted(name);
    } else if (request.matches("GET .*/pods")
        && mayListPods
        && exchange.getRequestURI().getQuery().contains("spec.nodeName=n1")) {
      body =
          """
          {"metadata": {}, "items": [{"metadata": {"name": "%1$s-1", "uid": "u1"}},
            {"metadata": {"name": "%1$s-2", "uid": "u2"}}]}"""
              .formatted(name);
    } else if (request.matches("GET .*/volumeattachments/.*")) {
      // The SHA-256 of "v1:aiscsi.davit.ion1".
      boolean found =
          request.endsWith("/csi-71a53c6cd900fa6c064deb93e71eb75d4b169cf71aca85e6541c3a402108cef7");
      status = found ? 200 : 404;
      body = found ? attachment : "{}";
    } else if (request.matches("POST .*/events")) {
      body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
      events.add(new ObjectMapper().readTree(body));
    } else {
      status = 403;
      body =
          "{\"kind\": \"Status\", \"apiVersion\": \"v1\", \"code\": 403, \"message\": \"forbidden\"}";
    }
    try (exchange) {
      byte[] bytes = body.getBytes(UTF_8);
      exchange.sendResponseHeaders(status, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }
}
