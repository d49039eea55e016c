package io.davit.lab.tutorials;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.docs.Tutorial;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The administrator of a cluster of one node, which pulls Davit's image from a real registry. */
class KubernetesTest {
  private final Path admin = Archive.labState("admin");

  @Test
  void thePageWorksAndLeavesNoData() throws IOException {
    Shell.bash(
        """
        mkdir -p %1$s/{.kube,.config/containers,checkout}
        sed s/127.0.0.1/10.99.0.1/ "$LAB_STATE/k8s/admin.kubeconfig" >%1$s/.kube/config
        chmod 600 %1$s/.kube/config
        printf '[[registry]]\\nlocation = "localhost:5000"\\ninsecure = true\\n' \\
          >%1$s/.config/containers/registries.conf
        ln -s '%2$s/distribution' %1$s/checkout
        """
            .formatted(admin, Archive.ROOT));
    String path =
        "%s/bin:%s:%s/helm/bin:/usr/bin:/bin"
            .formatted(Archive.FOLDER, Archive.labState("k8s/bin"), System.getenv("LAB_CACHE"));

    Tutorial.read("kubernetes.md")
        // The lab cannot pull the base image, so the suite has run this profile on one of its own.
        .replacing("mvn -Pimage -DskipTests package", "ls distribution/target/davit-image.tar")
        .replacing("registry.example.com", "localhost:5000")
        .replacing("busybox:1.37", "lab.local/busybox:1")
        .replacing(
            "helm install davit",
            "helm install davit --set node.hostProcess=%d,node.home=%s"
                .formatted(Node.HOST_PROCESS, Archive.labState("davit-home")))
        .follow(
            admin.resolve("checkout"),
            "env",
            "--ignore-environment",
            "HOME=" + admin,
            "JAVA_HOME=" + System.getProperty("java.home"),
            "PATH=" + path,
            "DAVIT_CLASS_CACHE=off");

    assertThat(Archive.labState("node1/home/plugins/local/volumes")).isEmptyDirectory();
    assertThat(Node.NODE1.csiMounts()).isEmpty();
  }

  @Test
  void theApiServerAcceptsTheExampleManifests() {
    Cluster.kubectl("create", "namespace", "davit-system").ok();
    try {
      String examples = Archive.ROOT.resolve("examples").toString();

      assertThat(Cluster.kubectl("apply", "--dry-run=server", "-f", examples).ok())
          .contains("pod/app created");
    } finally {
      Cluster.kubectl("delete", "namespace", "davit-system").ok();
    }
  }
}
