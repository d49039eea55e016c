package io.davit.lab.csi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.core.internal.cluster.ApiResource;
import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Node;
import io.davit.lab.support.Shell;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The Helm release "davit", with the chart's default networking. */
public final class Release {
  public static final String NAMESPACE = "davit-system";
  public static final Path EXTRA_PLUGINS = Archive.labState("extra-plugins");

  private Release() {}

  /** Installs or upgrades it, and waits until its pods are ready. */
  public static void install(String... moreValues) {
    install(Cluster.CHART, moreValues);
  }

  public static void install(Path chart, String... moreValues) {
    upgrade(
        chart,
        List.of("--install", "--create-namespace"),
        Stream.concat(
            Stream.of(
                "image.repository=lab.local/davit,image.tag=lab,image.pullPolicy=Never",
                "node.hostProcess=" + Node.HOST_PROCESS,
                "node.home=" + Archive.labState("davit-home"),
                "extraPlugins.volume.hostPath.path=" + EXTRA_PLUGINS,
                "extraPlugins.volume.hostPath.type=DirectoryOrCreate"),
            Stream.of(moreValues)));
  }

  public static void upgradeWithItsValues(String... moreValues) {
    upgrade(Cluster.CHART, List.of("--reuse-values"), Stream.of(moreValues));
  }

  private static void upgrade(Path chart, List<String> flags, Stream<String> values) {
    List<String> command = new ArrayList<>(List.of("upgrade", "davit", chart.toString()));
    command.addAll(
        List.of("--namespace", NAMESPACE, "--kubeconfig", Cluster.ADMIN_KUBECONFIG.toString()));
    command.addAll(flags);
    values.forEach(value -> command.addAll(List.of("--set", value)));
    helm(command.toArray(String[]::new)).ok();
    awaitRollout("daemonset/davit-node");
    awaitRollout("deployment/davit-controller");
  }

  public static void awaitRollout(String workload) {
    Shell.Result result =
        Cluster.kubectl("-n", NAMESPACE, "rollout", "status", workload, "--timeout=90s");
    assertThat(result.exit()).withFailMessage(() -> result.err() + Pods.report()).isZero();
  }

  public static Shell.Result helm(String... arguments) {
    String state = Archive.labState("helm").toString();
    List<String> command =
        new ArrayList<>(
            List.of("env", "HOME=" + state, System.getenv("LAB_CACHE") + "/helm/bin/helm"));
    command.addAll(List.of(arguments));
    return Shell.run(command, "");
  }

  /** Creates the CSIDriver of a jar in {@link #EXTRA_PLUGINS}. */
  public static void declareDriver(String plugin) {
    Cluster.apply(
        new Archive(Archive.labState("describe"))
            .run("--plugins=" + EXTRA_PLUGINS, "plugins", "describe", plugin, "-o", "csidriver")
            .ok());
  }

  public static String controllerField(String pointer) {
    return podField("controller", "status.phase=Running", pointer);
  }

  public static String agentField(Node node, String pointer) {
    return podField("node", "spec.nodeName=" + node, pointer);
  }

  /** Leaves out a pod that an upgrade has replaced, and that is still ending. */
  private static String podField(String component, String selector, String pointer) {
    return Cluster.API
        .list(ApiResource.POD, NAMESPACE, "app.kubernetes.io/component=" + component, selector)
        .stream()
        .filter(pod -> !pod.path("metadata").has("deletionTimestamp"))
        .map(pod -> pod.at(pointer).asText())
        .collect(Collectors.joining(" "));
  }
}
