package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.DavitBuilder;
import io.davit.core.claims.InputException;
import io.davit.core.kubernetes.KubernetesCluster;
import io.davit.core.kubernetes.KubernetesController;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "controller",
    description = "Provision, attach, resize and reclaim volumes in a cluster.")
final class ControllerCommand implements Callable<Integer> {
  private static final Duration PLUGIN_WATCH = Duration.ofSeconds(2);

  @ParentCommand private DavitCommand davit;
  @Mixin private ServiceOptions service;
  @Mixin private LocalRootOption localRoots;

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "The cluster; default: KUBECONFIG, ~/.kube/config, or the pod's own.")
  private @Nullable Path kubeconfig;

  @Option(
      names = {"-n", "--namespace"},
      paramLabel = "NAME",
      description =
          "Where its Lease, intents and Secrets go; default: the kubeconfig's or the pod's.")
  private @Nullable String namespace;

  @Option(
      names = "--take-over",
      paramLabel = "PROVISIONER",
      description = "Also serve this in-tree provisioner's classes; may be repeated.")
  private List<String> takeOver = new ArrayList<>();

  @Option(
      names = "--no-local",
      description = "Leave out the local plugin, whose data is on this machine.")
  private boolean noLocal;

  @Option(
      names = "--node-calls",
      description = "Have each node's agent run the calls of node-local plugins, such as local.")
  private boolean nodeCalls;

  @Option(
      names = "--no-watch-pods",
      description = "Never watch pods; retry a volume that cannot grow in use instead.")
  private boolean noWatchPods;

  @Option(
      names = "--workers",
      paramLabel = "N",
      description = "Operations at once for each class; default: 16.")
  private @Nullable Integer workers;

  @Option(
      names = "--lease-duration",
      paramLabel = "TIME",
      description = "How long a standby waits for a silent leader; default: 15s.")
  private @Nullable Duration leaseDuration;

  private volatile @Nullable KubernetesController running;

  @Override
  public Integer call() throws InterruptedException {
    davit.logAsServer();
    DavitBuilder runtime = davit.builder().localPlugin(!noLocal).watchPlugins(PLUGIN_WATCH);
    localRoots.applyTo(runtime);
    try (KubernetesCluster cluster = Clusters.connect(kubeconfig)) {
      KubernetesController.Builder settings =
          DavitCommand.checked(
              () -> configure(KubernetesController.builder(cluster.client(), runtime)));
      try (ServiceOptions.Endpoints unused =
              service.start(
                  () -> is(KubernetesController::isHealthy, true),
                  () -> is(KubernetesController::isReady, false));
          KubernetesController controller = start(settings)) {
        running = controller;
        awaitSignalOrFailure(controller);
      }
    }
    throw ErrorKind.FAILED.error("the controller has stopped; the log above says why");
  }

  private KubernetesController.Builder configure(KubernetesController.Builder settings) {
    takeOver.forEach(settings::takeOver);
    Optional.ofNullable(namespace).ifPresent(settings::namespace);
    Optional.ofNullable(workers).ifPresent(settings::workers);
    Optional.ofNullable(leaseDuration).ifPresent(settings::leaseDuration);
    return settings.watchPods(!noWatchPods).nodeCalls(nodeCalls).meterRegistry(service.registry());
  }

  private static KubernetesController start(KubernetesController.Builder settings) {
    try {
      return settings.start();
    } catch (StorageException e) {
      throw e.kind() == ErrorKind.INVALID ? new InputException(e) : e;
    }
  }

  private boolean is(Predicate<KubernetesController> check, boolean whileStarting) {
    return Optional.ofNullable(running).map(check::test).orElse(whileStarting);
  }

  /** Returns only on a failure. SIGTERM is the ordinary way to stop, so it ends in exit code 0. */
  private static void awaitSignalOrFailure(KubernetesController controller)
      throws InterruptedException {
    AtomicBoolean signalled = new AtomicBoolean();
    Thread hook =
        new Thread(
            () -> {
              signalled.set(true);
              controller.close();
              Runtime.getRuntime().halt(0);
            });
    Runtime.getRuntime().addShutdownHook(hook);
    try {
      controller.awaitEnd();
    } finally {
      if (signalled.get()) {
        hook.join();
      }
      Runtime.getRuntime().removeShutdownHook(hook);
    }
  }
}
