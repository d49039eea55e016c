package io.davit.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.davit.api.Names;
import io.davit.api.Volume;
import io.davit.lab.support.Archive;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * A node agent with the chart's arguments and Java options, called as kubelet would. Its host is a
 * mount namespace of its own, so its mounts end with it.
 */
final class MeasuredAgent implements AutoCloseable {
  static final String NAMESPACE = "davit-agent";
  private static final String HTTP = "127.0.0.1:9003";
  private static final double MILLIS_PER_TICK = 10;

  private static final String AS_POD =
      """
      mount -t tmpfs pod /run && mkdir -p /run/secrets/kubernetes.io &&
        cp -r "$0" /run/secrets/kubernetes.io/serviceaccount && exec env -u KUBECONFIG HOME=/nonexistent "$@"
      """;

  private final Path kubelet;
  private final Shell.Running host;
  private final Shell.Running agent;
  private final CsiClient csi;

  /**
   * Starts an agent.
   *
   * @param account a folder with the files of a pod's service account
   * @param environment each as {@code NAME=VALUE}
   */
  MeasuredAgent(Path home, Path kubelet, Path account, List<String> environment) {
    this.kubelet = kubelet;
    Shell.run("mkdir", "-p", home.toString(), kubelet + "/plugins_registry").ok();
    host =
        Shell.start(
            List.of(
                "unshare",
                "--mount",
                "sh",
                "-c",
                "mount --make-rshared / && echo up && exec sleep 1h"),
            "");
    await().until(() -> host.output().contains("up"));
    String hostProcess = Long.toString(host.process().pid());
    List<String> command = new ArrayList<>(List.of("nsenter", "--mount", "--target", hostProcess));
    command.addAll(List.of("unshare", "--mount", "--propagation=slave"));
    command.addAll(List.of("sh", "-c", AS_POD, account.toString()));
    command.addAll(environment);
    command.addAll(
        new Archive(home)
            .command(
                "node",
                "--node-name=node1",
                "--http=" + HTTP,
                "--kubelet-dir=" + kubelet,
                "--host-process=" + hostProcess,
                "--node-calls",
                "--davit-namespace=" + NAMESPACE));
    agent = Shell.start(command, "");
    csi = new CsiClient(kubelet.resolve("plugins/local.davit.io/csi.sock"));
  }

  MeasuredAgent awaitReady() {
    csi.awaitReady().nodeId();
    return this;
  }

  void mount(Volume volume) {
    handle(volume).stage(staging(volume));
    handle(volume).publish(staging(volume), target(volume), false);
  }

  void unmount(Volume volume) {
    handle(volume).unpublish(target(volume));
    handle(volume).unstage(staging(volume));
  }

  /** Asks for a volume's usage, as kubelet does every minute. */
  void measure(Volume volume) {
    assertThat(handle(volume).stats(target(volume)).getUsageList()).isNotEmpty();
  }

  /** Scrapes the metrics, and returns how many mounts they show as up. */
  long mountsUp() {
    try (InputStream page = URI.create("http://" + HTTP + "/metrics").toURL().openStream()) {
      return new String(page.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> line.startsWith("davit_mount_up{") && line.endsWith(" 1.0"))
          .count();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  long pid() {
    return agent.process().pid();
  }

  /** Returns the user and system time of the agent, and of the programs that it has run. */
  double cpuMillis() {
    try {
      String[] fields = Files.readString(Path.of("/proc/" + pid() + "/stat")).split(" ");
      return MILLIS_PER_TICK * Arrays.stream(fields, 13, 17).mapToLong(Long::parseLong).sum();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private CsiClient.Handle handle(Volume volume) {
    return csi.existing(volume.handle(), volume.attributes(), CsiClient.fileSystem(""));
  }

  // The paths are as long as kubelet's, since the mount table's size counts.
  private Path staging(Volume volume) {
    return kubelet.resolve(
        "plugins/kubernetes.io/csi/local.davit.io/%s/globalmount"
            .formatted(Names.digest(volume.handle(), 64)));
  }

  private Path target(Volume volume) {
    return kubelet.resolve(
        "pods/%s/volumes/kubernetes.io~csi/%s/mount"
            .formatted(volume.name().substring("pvc-".length()), volume.name()));
  }

  @Override
  public void close() {
    csi.close();
    agent.close();
    host.close();
  }
}
