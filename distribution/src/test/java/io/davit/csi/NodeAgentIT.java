package io.davit.csi;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.PluginInfo;
import io.davit.api.Sizes;
import io.davit.api.StoragePlugin;
import io.davit.csi.wire.Nothing;
import io.davit.lab.support.Archive;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.PluginJars;
import io.davit.lab.support.Shell;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.MeterRegistry;
import jakarta.inject.Inject;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** {@code davit node} and {@code davit csi} from the built archive. Nothing is mounted. */
class NodeAgentIT {
  private @TempDir Path folder;

  @Test
  void followsThePluginsFolderAndEndsCleanly() throws IOException {
    Path plugins = Files.createDirectory(folder.resolve("jars"));
    Path jar = plugins.resolve("gluster.jar");
    Path endpoint = folder.resolve("plugins/glusterfs.davit.io/csi.sock");
    Path announcement = folder.resolve("plugins_registry/glusterfs.davit.io-reg.sock");
    try (Shell.Running agent =
            davit()
                .start(
                    "--plugins",
                    plugins.toString(),
                    "node",
                    "--node-name",
                    "n",
                    "--kubelet-dir",
                    folder.toString());
        CsiClient local = new CsiClient(folder.resolve("plugins/local.davit.io/csi.sock"));
        CsiClient gluster = new CsiClient(endpoint)) {
      local.awaitReady();
      Files.copy(Archive.PLUGINS.resolve("davit-glusterfs.jar"), jar);
      soon(() -> Files.exists(announcement));
      assertThat(gluster.nodeCapabilities())
          .map(Enum::name)
          .doesNotContain("EXPAND_VOLUME", "VOLUME_MOUNT_GROUP");

      // The link keeps the socket's inode from being used again.
      Path sameSocket = Files.createLink(folder.resolve("link"), announcement);
      Files.move(
          PluginJars.withVersion(jar, "9.9.9", folder.resolve("next.zip")),
          jar,
          StandardCopyOption.ATOMIC_MOVE);
      soon(
          () ->
              gluster
                  .identity()
                  .getPluginInfo(Nothing.getDefaultInstance())
                  .getVendorVersion()
                  .equals("9.9.9"));
      assertThat(Files.isSameFile(sameSocket, announcement)).isTrue();

      Files.delete(jar);
      soon(() -> !Files.exists(announcement) && !Files.exists(endpoint));
      assertThat(local.nodeId()).isEqualTo("n");

      agent.process().destroy();
      assertThat(agent.finish().failed(0)).doesNotContain("WARN", "ERROR");
      assertThat(folder.resolve("plugins_registry/local.davit.io-reg.sock")).doesNotExist();
    }
  }

  /** Shows in a meter's tag which client it was given. */
  public static final class Borrower implements StoragePlugin {
    @Inject
    Borrower(KubernetesClient cluster, MeterRegistry meters) {
      meters.counter("borrower.starts", "namespace", cluster.getNamespace()).increment();
    }

    @Override
    public PluginInfo info() {
      return PluginInfo.builder("borrower").build();
    }
  }

  @Test
  void aPluginThatOptsInGetsTheAgentsClientAndMeters() throws IOException {
    Path plugins = Files.createDirectory(folder.resolve("jars"));
    PluginJars.pack(
        Borrower.class,
        Map.of(
            "Plugin-Id",
            "borrower",
            "Plugin-Version",
            "1.0.0",
            "Davit-Uses",
            "kubernetes, micrometer"),
        plugins.resolve("borrower.jar"));
    // The agent contacts no cluster until it mounts a volume.
    Path kubeconfig =
        Files.writeString(
            folder.resolve("kubeconfig"),
            """
            current-context: c
            contexts: [{name: c, context: {cluster: c, namespace: agents-own}}]
            clusters: [{name: c, cluster: {server: "http://127.0.0.1:1"}}]
            """);
    String address;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      address = "127.0.0.1:" + free.getLocalPort();
    }
    String line =
        "--plugins=%s node --node-name=n --kubelet-dir=%s --kubeconfig=%s --http=%s"
            .formatted(plugins, folder, kubeconfig, address);

    try (Shell.Running unused = davit().start(line.split(" "));
        CsiClient local = new CsiClient(folder.resolve("plugins/local.davit.io/csi.sock"))) {
      local.awaitReady();

      soon(() -> metrics(address).contains("borrower_starts_total{namespace=\"agents-own\"} 1.0"));
    }
  }

  private static String metrics(String address) throws IOException {
    try (InputStream page = URI.create("http://" + address + "/metrics").toURL().openStream()) {
      return new String(page.readAllBytes(), UTF_8);
    }
  }

  @Test
  void oneProcessServesAnEndpointAndFailsWhenItIsRemoved() throws IOException {
    Path socket = folder.resolve("csi.sock");
    String[] command = {"csi", "--plugin", "local", "--endpoint", "unix://" + socket};
    try (Shell.Running server = davit().start(command);
        CsiClient csi = new CsiClient(socket)) {
      csi.awaitReady();
      assertThat(davit().run(command).err()).contains("another process is serving " + socket);
      csi.create("made-by-csi", Sizes.GIB, CsiClient.fileSystem(""), Map.of(), Map.of());
      assertThat(davit().run("get", "volumes").ok()).contains("made-by-csi");
      Files.delete(socket);
      assertThat(server.finish().failed(1)).contains("has been removed");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "node --kubelet-dir DIR, give --node-name",
    "node --node-name n --kubelet-dir DIR/absent, --kubelet-dir",
    "node --node-name n --kubelet-dir DIR --kubeconfig DIR/absent, kubeconfig",
    "node --node-name n --kubelet-dir DIR --node-calls, needs a cluster",
    "node --node-name n --kubelet-dir DIR --node-calls --kubeconfig DIR/any, --davit-namespace",
    "csi --plugin local --endpoint tcp://127.0.0.1:1, not a Unix socket",
  })
  void badUsageIsNamed(String line, String named) {
    assertThat(davit().run(line.replace("DIR", folder.toString()).split(" ")).failed(2))
        .contains(named);
  }

  private Archive davit() {
    return new Archive(folder.resolve("home"));
  }

  private static void soon(Callable<Boolean> condition) {
    await().atMost(Duration.ofMinutes(2)).until(condition);
  }
}
