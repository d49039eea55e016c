package io.davit.cli;

import io.davit.core.kubernetes.KubernetesCluster;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Connects a command to its cluster. */
final class Clusters {
  private Clusters() {}

  /** Takes the value of {@code --kubeconfig}. A bad or missing configuration is exit code 2. */
  static KubernetesCluster connect(@Nullable Path kubeconfig) {
    return connect(kubeconfig, null);
  }

  static KubernetesCluster connect(@Nullable Path kubeconfig, @Nullable String context) {
    // By default the JDK leaves a proxy's password out when it asks for a tunnel.
    System.getProperties().putIfAbsent("jdk.http.auth.tunneling.disabledSchemes", "");
    return DavitCommand.checked(() -> KubernetesCluster.connect(kubeconfig, context));
  }
}
