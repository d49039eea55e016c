package io.davit.lab.csi;

import static org.assertj.core.api.Assertions.assertThat;

import io.davit.lab.support.Archive;
import io.davit.lab.support.Cluster;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** The Helm release "davit", and the node that it runs on. */
final class Release {
  static final String NAMESPACE = "davit-system";
  static final Path EXTRA_PLUGINS = Archive.labState("extra-plugins");

  private Release() {}

  /** Installs or upgrades it, and waits until its pods are ready. */
  static void install(String... moreValues) {
    List<String> command =
        new ArrayList<>(List.of("upgrade", "--install", "davit", Cluster.CHART.toString()));
    command.addAll(
        List.of(
            "--namespace",
            NAMESPACE,
            "--create-namespace",
            "--kubeconfig",
            Cluster.ADMIN_KUBECONFIG.toString()));
    Stream.concat(
            Stream.of(
                "image.repository=lab.local/davit,image.tag=lab,image.pullPolicy=Never",
                "apiServer.host=127.0.0.1,controller.hostNetwork=true",
                "node.hostProcess=" + hostProcess(),
                "node.home=" + Archive.labState("davit-home"),
                "extraPlugins.volume.hostPath.path=" + EXTRA_PLUGINS,
                "extraPlugins.volume.hostPath.type=DirectoryOrCreate"),
            Stream.of(moreValues))
        .forEach(value -> command.addAll(List.of("--set", value)));
    helm(command.toArray(String[]::new)).ok();
    awaitRollout("daemonset/davit-node");
    awaitRollout("deployment/davit-controller");
  }

  static void awaitRollout(String workload) {
    Shell.Result result =
        Cluster.kubectl("-n", NAMESPACE, "rollout", "status", workload, "--timeout=90s");
    assertThat(result.exit()).withFailMessage(() -> result.err() + Pods.report()).isZero();
  }

  static Shell.Result helm(String... arguments) {
    String state = Archive.labState("helm").toString();
    List<String> command =
        new ArrayList<>(
            List.of("env", "HOME=" + state, System.getenv("LAB_CACHE") + "/helm/bin/helm"));
    command.addAll(List.of(arguments));
    return Shell.run(command, "");
  }

  /** Returns a field of the pod of "node" or "controller". */
  static String podField(String component, String path) {
    return Cluster.kubectl(
            "-n",
            NAMESPACE,
            "get",
            "pods",
            "-l",
            "app.kubernetes.io/component=" + component,
            "-o",
            "jsonpath={.items[*]" + path + "}")
        .ok();
  }

  static String hostProcess() {
    return node("host-pid");
  }

  /** Runs a script on the node. */
  static String onNode(String script) {
    return node("exec", "bash", "-euo", "pipefail", "-c", script);
  }

  /** Returns the node's mounts of Davit's volumes. */
  static List<String> mounts() {
    return onNode("findmnt -rno TARGET")
        .lines()
        .filter(line -> line.matches(".*/kubernetes\\.io[~/]csi/.*"))
        .toList();
  }

  /** Returns the processes in the node's network namespace whose command line matches. */
  static List<ProcessHandle> processes(String pattern) {
    return Shell.bash("ip netns pids davit-k8s")
        .lines()
        .flatMap(id -> ProcessHandle.of(Long.parseLong(id)).stream())
        .filter(
            process -> procFile(process, "cmdline").replace('\0', ' ').matches("(?s)" + pattern))
        .toList();
  }

  /** Returns a file of a process; empty text once it has ended. */
  static String procFile(ProcessHandle process, String name) {
    try {
      return Files.readString(Path.of("/proc/" + process.pid(), name));
    } catch (IOException ended) {
      return "";
    }
  }

  private static String node(String... arguments) {
    return Shell.run(
            Stream.concat(
                    Stream.of(Archive.ROOT.resolve("lab/servers/node.sh").toString()),
                    Stream.of(arguments))
                .toList(),
            "")
        .ok()
        .strip();
  }
}
