package io.davit.lab.support;

import static java.util.Objects.requireNonNull;

import io.davit.core.internal.cluster.Clients;
import io.davit.core.internal.cluster.ClusterApi;
import io.fabric8.kubernetes.client.KubernetesClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The lab's control plane, as its administrator. The tests must run in its network namespace. */
public final class Cluster {
  public static final Path CHART = Archive.ROOT.resolve("distribution/src/main/helm/davit");

  /** Where nodes and pods reach the control plane's namespace, and so the tests' own servers. */
  public static final String ADDRESS = "10.99.0.1";

  private static final Path STATE = Archive.labState("k8s");

  public static final Path ADMIN_KUBECONFIG = STATE.resolve("admin.kubeconfig");

  /** One client for all tests; do not close it. */
  public static final KubernetesClient CLIENT = Clients.connect(Optional.of(ADMIN_KUBECONFIG));

  /** The same client, for JSON trees. */
  public static final ClusterApi API = new ClusterApi(CLIENT);

  private Cluster() {}

  /** Runs a command of {@code lab/servers/control-plane.sh}, which must succeed. */
  public static String controlPlane(String... arguments) {
    return Shell.run(script(Stream.of(arguments)), "").ok();
  }

  public static Shell.Result kubectl(String... arguments) {
    return Shell.run(script(Stream.concat(Stream.of("kubectl"), Stream.of(arguments))), "");
  }

  public static void apply(String manifests) {
    Shell.run(script(Stream.of("kubectl", "apply", "--validate=false", "-f", "-")), manifests).ok();
  }

  /** Returns what a node's kubelet reports as used of a claim in "default"; 0 with no sample. */
  public static double usedBytesOf(String claim, String node) {
    String metric =
        "kubelet_volume_stats_used_bytes{namespace=\"default\",persistentvolumeclaim=\"%s\"} "
            .formatted(claim);
    return kubectl("get", "--raw", "/api/v1/nodes/" + node + "/proxy/metrics")
        .ok()
        .lines()
        .filter(line -> line.startsWith(metric))
        .mapToDouble(line -> Double.parseDouble(line.substring(metric.length())))
        .sum();
  }

  /** Renders the shipped chart, with further arguments for helm such as {@code --set}. */
  public static String renderChart(String namespace, String... arguments) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(requireNonNull(System.getenv("LAB_CACHE")), "helm/bin/helm").toString());
    command.addAll(List.of("template", "davit", CHART.toString(), "--namespace", namespace));
    command.addAll(List.of("--kube-version", CLIENT.getKubernetesVersion().getGitVersion()));
    command.add("--set=image.repository=lab.local/davit");
    command.addAll(List.of(arguments));
    return Shell.run(command, "").ok();
  }

  /** Writes a kubeconfig for an existing service account, whose namespace is the default there. */
  public static Path kubeconfigFor(String namespace, String account) {
    String token = kubectl("-n", namespace, "create", "token", account, "--duration=6h").ok();
    return editedKubeconfig(
        namespace + "." + account,
        text ->
            text.replaceFirst("token: \"\\w+\"", "token: \"" + token.strip() + "\"")
                .replace("{cluster: lab,", "{namespace: " + namespace + ", cluster: lab,"));
  }

  /** Writes the administrator's kubeconfig in a form that works on a node too. */
  public static Path kubeconfigForNodes() {
    return editedKubeconfig("admin-anywhere", text -> text.replace("127.0.0.1", ADDRESS));
  }

  private static Path editedKubeconfig(String name, UnaryOperator<String> edit) {
    try {
      return Files.writeString(
          STATE.resolve(name + ".kubeconfig"), edit.apply(Files.readString(ADMIN_KUBECONFIG)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<String> script(Stream<String> arguments) {
    String script = Archive.ROOT.resolve("lab/servers/control-plane.sh").toString();
    return Stream.concat(Stream.of(script), arguments).toList();
  }
}
