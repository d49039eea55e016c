package io.davit.cli;

import io.davit.core.DavitBuilder;
import io.davit.core.kubernetes.KubernetesCluster;
import java.nio.file.Path;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Chooses a cluster in place of the catalog. A kubeconfig that merely lies about never does. */
final class ClusterOption {
  static final String NOT_CHOSEN = "applies only to a cluster: give --kubeconfig or --cluster";

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "Work on this cluster, not on the catalog.")
  private @Nullable Path kubeconfig;

  @Option(
      names = "--cluster",
      description = "The same, with the default kubeconfig or the pod's own account.")
  private boolean cluster;

  @Option(
      names = "--context",
      paramLabel = "NAME",
      description = "The same, with this context of the kubeconfig.")
  private @Nullable String context;

  boolean isChosen() {
    return cluster || kubeconfig != null || context != null;
  }

  /** Does what {@code --cluster} does. */
  void choose() {
    cluster = true;
  }

  KubernetesCluster connect() {
    return Clusters.connect(kubeconfig, context);
  }

  /** Gives work the cluster, and the settings of a runtime whose home lasts for this call. */
  <T> T ask(DavitCommand davit, BiFunction<KubernetesCluster, DavitBuilder, T> work) {
    DavitBuilder runtime = davit.builder();
    try (KubernetesCluster connected = connect();
        ScratchHome home = new ScratchHome()) {
      return work.apply(connected, runtime.home(home.path));
    }
  }
}
