package io.davit.lab.controller;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.lab.support.PluginJars;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A plugin that is dropped in beside a running controller, and opts in to its client and meters.
 */
class DroppedPluginTest extends ClusterFixture {
  @TempDir Path plugins;

  private void drop(String version) throws IOException {
    PluginJars.pack(
        ConfigMapPlugin.class,
        Map.of(
            "Plugin-Id", "configured",
            "Plugin-Version", version,
            "Davit-Uses", "kubernetes, micrometer"),
        plugins.resolve("configured.jar"));
  }

  private String serverOf(String claim, String className) {
    claim(claim, className);
    return bound(claim).at("/spec/csi/volumeAttributes/server").asText();
  }

  @Test
  void itReadsAConfigMapAndShowsItsMetersThroughAnUpgrade() throws IOException {
    String className = storageClass("configured", "configured.davit.io", "");
    API.create(
        ApiResource.CONFIG_MAP,
        yaml(
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: configured, namespace: %s}, data: {server: nas-7}}"
                .formatted(SYSTEM)));
    try (Replica controller = new Replica("--plugins=" + plugins).ready()) {
      drop("1.0.0");
      assertThat(serverOf("first", className)).isEqualTo("nas-7");
      assertThat(controller.fetch("/metrics"))
          .contains("configured_reads_total 1.0", "configured_up 1.0");

      drop("2.0.0");
      eventually(() -> assertThat(controller.log()).contains("is loaded, version 2.0.0"));
      assertThat(serverOf("second", className)).isEqualTo("nas-7");
      eventually(
          () ->
              assertThat(controller.fetch("/metrics"))
                  .contains("configured_reads_total 2.0", "configured_up 1.0"));

      API.delete(ApiResource.CLAIM, namespace, "first");
      API.delete(ApiResource.CLAIM, namespace, "second");
      API.delete(ApiResource.CONFIG_MAP, SYSTEM, "configured");
      awaitNothingLeft();
      Files.delete(plugins.resolve("configured.jar"));
      eventually(() -> assertThat(controller.fetch("/metrics")).doesNotContain("configured_up"));
      assertThat(controller.fetch("/readyz")).isEqualTo("ok\n");
    }
  }

  @Test
  void withNoClusterItLoadsAndAClaimSaysWhatIsMissing() throws IOException {
    drop("1.0.0");

    Shell.Result result =
        Shell.run(
            Replica.DAVIT.command("--plugins=" + plugins, "apply", "-f", "-"),
            """
            {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: c}, provisioner: configured.davit.io}
            ---
            {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: lonely},
             spec: {storageClassName: c, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}
            """);

    assertThat(result.out() + result.err())
        .contains("plugin configured needs a Kubernetes cluster");
    Replica.DAVIT.run("--plugins=" + plugins, "delete", "claim", "lonely").ok();
  }
}
