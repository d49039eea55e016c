package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ObjectRef;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import picocli.CommandLine;

class ClusterDeletionTest {
  @Test
  void theQuestionNamesTheCluster(@TempDir Path folder) throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String server = "127.0.0.1:" + silent.getLocalPort();
      Path config =
          Files.writeString(
              folder.resolve("config"),
              """
              apiVersion: v1
              kind: Config
              current-context: shop
              clusters: [{name: shop, cluster: {server: "http://%s"}}]
              users: [{name: me, user: {token: none}}]
              contexts: [{name: shop, context: {cluster: shop, user: me}}]
              """
                  .formatted(server));
      ClusterOption cluster =
          CommandLine.populateCommand(new ClusterOption(), "--kubeconfig=" + config);

      assertThat(ClusterDeletion.losses(cluster, List.of(ObjectRef.of("team", "monday"))))
          .singleElement()
          .asString()
          .contains("team/monday", server);
    }
  }
}
