package io.davit.lab.claims;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What is refused, in a cluster that has no snapshots. */
class BadInputTest {
  @TempDir private static Path folder;
  private static Tenant tenant;

  @BeforeAll
  static void createAClaim() {
    Tenant.install();
    tenant = Tenant.create("careless");
    tenant.davit("create data 8Mi --class folder").ok();
    Shell.bash("tar -cf %s/empty.tar -T /dev/null".formatted(folder));
  }

  private static List<String> everyCommand() {
    return List.of(
        "create other 8Mi --class folder",
        "snapshot data",
        "delete snapshot monday",
        "restore data monday",
        "export data -o " + folder.resolve("out.tar"),
        "import data -f " + folder.resolve("empty.tar"));
  }

  @Test
  void slipsChangeNothing() {
    assertThat(tenant.davit("create a 8Mi --class foldr").failed(2)).contains("folder");
    assertThat(tenant.davit("create a 8Mi").failed(2)).contains("no default class", "image");
    assertThat(tenant.davit("create a 8Mi --mount " + folder).failed(2)).contains("--mount");
    assertThat(tenant.davit("create a --from nothing").failed(1)).contains("no claim");
    assertThat(tenant.davit("create a 1Mi --from data").failed(2)).contains("at least 8Mi");
    assertThat(tenant.davit("create data 4Mi").failed(2)).contains("cannot shrink");
    assertThat(tenant.davit("create data 8Mi --class image").failed(2)).contains("cannot change");
    assertThat(tenant.davit("create data --from data").failed(2)).contains("is no copy of");
    assertThat(tenant.davit("delete claim data").failed(2)).contains("kubectl delete");
    assertThat(tenant.names(ApiResource.CLAIM)).containsExactly("data");
  }

  @Test
  void aClaimThatStaysPendingShowsWhy() {
    Tenant greedy = Tenant.create("greedy");
    Cluster.apply(
        """
        ---
        {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: wrong},
         provisioner: local.davit.io, parameters: {colour: red}}
        """);

    assertThat(greedy.davit("create a 8Mi --class wrong").failed(1))
        .contains("the new volume is refused", "colour", "keeps trying");
  }

  @Test
  void missingSnapshotKindsAreNamed() {
    for (String line :
        List.of(
            "snapshot data",
            "delete snapshot monday",
            "restore data monday",
            "create a --from-snapshot monday",
            "export data --snapshot monday -o " + folder.resolve("out.tar"))) {
      assertThat(tenant.davit(line).failed(2)).contains("install the CRDs");
    }
  }

  @Test
  void aClusterThatCannotBeReachedIsNamed() throws IOException {
    int port;
    try (ServerSocket closed = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = closed.getLocalPort();
    }
    Path kubeconfig =
        Files.writeString(
            folder.resolve("down.kubeconfig"),
            Files.readString(Cluster.ADMIN_KUBECONFIG).replace(":6443", ":" + port));

    for (String line : everyCommand()) {
      assertThat(tenant.davit(kubeconfig, line).failed(1)).contains("API server is not available");
    }
    assertThat(folder.resolve("out.tar")).doesNotExist();
  }

  @Test
  void aMissingRightIsNamed() {
    Path kubeconfig = Cluster.kubeconfigFor("careless", "default");
    String export = "export data -o " + folder.resolve("out.tar");
    assertThat(tenant.davit(kubeconfig, export).failed(1))
        .contains("forbidden", "persistentvolumeclaims");

    Cluster.apply(
        """
        ---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: no-exec},
         rules: [{apiGroups: ["", batch, apps, coordination.k8s.io], verbs: ["*"],
           resources: [persistentvolumeclaims, persistentvolumes, pods, jobs, deployments, leases]}]}
        ---
        {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: no-exec},
         roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: no-exec},
         subjects: [{kind: ServiceAccount, name: default, namespace: careless}]}
        """);
    assertThat(tenant.davit(kubeconfig, export).failed(1)).contains("pods/exec");
    tenant.assertOnly(1, "data");
  }

  @Test
  void podSecurityIsNamed() {
    Tenant strict = Tenant.create("strict");
    Cluster.kubectl("label", "ns/strict", "pod-security.kubernetes.io/enforce=restricted").ok();
    strict.davit("create data 8Mi --class folder").ok();

    assertThat(strict.davit("export data -o " + folder.resolve("out.tar")).failed(1))
        .contains("enforce=baseline");
    strict.assertOnly(1, "data");
  }
}
