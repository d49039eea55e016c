package io.davit.core.kubernetes;

import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.internal.cluster.ApiResource;
import io.davit.core.internal.cluster.ClusterApi;
import io.davit.core.internal.cluster.FakeApiServer;
import io.davit.core.internal.objects.Json;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;

/** A {@link KubernetesCluster} on the API server in memory, and an administrator beside it. */
abstract class ClusterFixture {
  @TempDir Path folder;
  FakeApiServer server;
  KubernetesClient client;
  KubernetesClient admin;
  KubernetesCluster cluster;

  @BeforeEach
  void startServer() throws IOException {
    server = new FakeApiServer();
    client = server.client("davit");
    admin = server.client("admin");
    cluster = KubernetesCluster.of(client);
  }

  @AfterEach
  void stopServer() {
    cluster.close();
    client.close();
    admin.close();
    server.close();
  }

  DavitBuilder runtime() {
    return Davit.builder().home(folder.resolve("home"));
  }

  /** Creates an object from JSON that is written with single quotes. */
  void create(ApiResource kind, String json) {
    new ClusterApi(admin)
        .create(
            kind,
            Json.parse(json.replace('\'', '"'))
                .put("apiVersion", kind.apiVersion())
                .put("kind", kind.toString()));
  }
}
