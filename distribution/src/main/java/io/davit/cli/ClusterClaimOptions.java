package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.core.claims.InputException;
import io.davit.core.kubernetes.KubernetesCluster;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of a command that may start a pod in a cluster. */
final class ClusterClaimOptions {
  @Option(
      names = "--image",
      paramLabel = "IMAGE",
      description = "In a cluster: Davit's image, to mount the claim; default: the controller's.")
  private @Nullable String image;

  @Option(
      names = "--davit-namespace",
      paramLabel = "NAME",
      description =
          "In a cluster: the controller's namespace ("
              + ViewOptions.VARIABLE
              + "); default: davit-system.")
  private @Nullable String ownNamespace;

  void refuseWithout(ClusterOption cluster) {
    if (!cluster.isChosen() && (image != null || ownNamespace != null)) {
      throw new InputException(
          ErrorKind.INVALID,
          (image != null ? "--image " : "--davit-namespace ") + ClusterOption.NOT_CHOSEN);
    }
  }

  KubernetesCluster applyTo(KubernetesCluster cluster) {
    KubernetesCluster named = ViewOptions.inNamespace(cluster, ownNamespace);
    return image == null ? named : named.withImage(image);
  }
}
