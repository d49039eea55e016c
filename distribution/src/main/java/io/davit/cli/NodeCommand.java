package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.DavitBuilder;
import io.davit.core.kubernetes.KubernetesCluster;
import io.davit.core.kubernetes.NodeCallService;
import io.davit.core.micrometer.DavitMetrics;
import io.davit.csi.NodeAgent;
import io.davit.csi.VolumeLookup;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.micrometer.core.instrument.MeterRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(name = "node", description = "Serve CSI to kubelet, one driver per plugin.")
final class NodeCommand implements Callable<Integer> {
  private static final Duration PLUGIN_WATCH = Duration.ofSeconds(2);

  @ParentCommand private DavitCommand davit;
  @Mixin private ServiceOptions service;
  @Mixin private HostOptions host;
  @Mixin private MountCheckOptions checks;

  @Option(
      names = "--kubelet-dir",
      paramLabel = "DIR",
      description = "kubelet's root directory; default: /var/lib/kubelet.")
  private Path kubeletDirectory = Path.of("/var/lib/kubelet");

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description =
          "The cluster, for Endpoints and davit.io/set annotations; default: the pod's own, or none.")
  private @Nullable Path kubeconfig;

  @Option(
      names = "--no-local",
      description = "Leave out the local plugin, whose data is on this machine.")
  private boolean noLocal;

  @Option(
      names = "--node-calls",
      description = "Run the controller's calls of node-local plugins, such as local.")
  private boolean nodeCalls;

  @Option(
      names = "--davit-namespace",
      paramLabel = "NAME",
      description = "With --node-calls: the controller's namespace (" + ViewOptions.VARIABLE + ").")
  private @Nullable String ownNamespace;

  private volatile Supplier<List<String>> whyNotReady = () -> List.of("the agent is starting");

  @Override
  public Integer call() throws InterruptedException {
    davit.logAsServer();
    Path kubelet = kubeletDirectory.toAbsolutePath().normalize();
    DavitBuilder builder = DavitCommand.checked(() -> builder(kubelet));
    builder.listener(new DavitMetrics(service.registry()));
    builder.offer(MeterRegistry.class, service.registry());
    Optional<KubernetesCluster> cluster =
        hasCluster() ? Optional.of(Clusters.connect(kubeconfig)) : Optional.empty();
    VolumeLookup lookup = cluster.map(found -> use(found, builder)).orElse(VolumeLookup.NONE);

    try (ServiceOptions.Endpoints unused =
            service.startWithReasons(() -> true, () -> whyNotReady.get());
        NodeAgent agent = NodeAgent.start(builder, kubelet, lookup);
        NodeCallService calls = cluster.map(found -> serveCalls(found, builder)).orElse(null)) {
      checks.interval().ifPresent(pause -> agent.watchMounts(service.registry(), pause, cluster));
      whyNotReady = agent::whyNotReady;
      Serving.untilSignal(
          () -> {
            Optional.ofNullable(calls).ifPresent(NodeCallService::close);
            agent.close();
          },
          agent::isAlive);
    }
    throw ErrorKind.FAILED.error("the agent has stopped; the log above says why");
  }

  private DavitBuilder builder(Path kubelet) {
    if (davit.nodeName().isEmpty()) {
      throw ErrorKind.INVALID.error("give --node-name: the name of this node in the cluster");
    }
    if (nodeCalls) {
      if (!hasCluster()) {
        throw ErrorKind.INVALID.error("--node-calls needs a cluster: give --kubeconfig");
      }
      ObjectRef.of(controllerNamespace(), "any");
    }
    if (!Files.isDirectory(kubelet)) {
      throw ErrorKind.INVALID.error(
          "%s is not a directory: give kubelet's root directory with --kubelet-dir", kubelet);
    }
    return host.applyTo(davit.builder().localPlugin(!noLocal), kubelet);
  }

  /** Never guessed, since whoever can write there can have this node's volumes deleted. */
  private String controllerNamespace() {
    return ViewOptions.namespace(ownNamespace)
        .orElseThrow(
            () ->
                ErrorKind.INVALID.error(
                    "--node-calls needs the controller's namespace: give --davit-namespace"));
  }

  /** A kubeconfig that merely lies in root's home may be that of another cluster. */
  private boolean hasCluster() {
    return kubeconfig != null
        || (System.getenv("KUBERNETES_SERVICE_HOST") != null && KubernetesCluster.isConfigured());
  }

  /** Contacts nothing yet, so that the agent can unmount while the API server is down. */
  private static VolumeLookup use(KubernetesCluster cluster, DavitBuilder builder) {
    builder.store(cluster.store());
    builder.offer(KubernetesClient.class, cluster.client());
    return VolumeLookup.in(cluster);
  }

  private @Nullable NodeCallService serveCalls(KubernetesCluster cluster, DavitBuilder builder) {
    return !nodeCalls
        ? null
        : cluster
            .withDavitNamespace(controllerNamespace())
            .node(davit.nodeName().orElseThrow())
            .serveCalls(builder.copy().watchPlugins(PLUGIN_WATCH));
  }
}
