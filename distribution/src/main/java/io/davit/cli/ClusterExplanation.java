package io.davit.cli;

import io.davit.api.ObjectRef;
import io.davit.core.kubernetes.KubernetesCluster;
import java.nio.file.Path;
import java.util.List;

/** Explains a claim in a cluster. It stands apart so that only this case loads the client. */
final class ClusterExplanation {
  private ClusterExplanation() {}

  static List<String> of(DavitCommand davit, Path kubeconfig, ObjectRef ref) {
    try (KubernetesCluster cluster = Clusters.connect(kubeconfig);
        ScratchHome home = new ScratchHome()) {
      return cluster.explain(davit.builder().home(home.path), ref).lines();
    }
  }
}
