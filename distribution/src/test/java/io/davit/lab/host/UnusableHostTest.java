package io.davit.lab.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.davit.csi.wire.RegistrationGrpc;
import io.davit.csi.wire.RegistrationStatus;
import io.davit.lab.support.Archive;
import io.davit.lab.support.CsiClient;
import io.davit.lab.support.Shell;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * The agent on a host that lacks something. The host is a process with mounts of its own, in which
 * programs are hidden; the machine's files stay as they are.
 */
class UnusableHostTest {
  private @TempDir Path folder;
  private Shell.Running host;
  private Shell.Running agent;
  private String address;

  @BeforeEach
  void startHost() throws IOException {
    host =
        Shell.start(
            List.of(
                "unshare",
                "--mount",
                "--propagation=private",
                "sh",
                "-c",
                "echo up; exec sleep 1h"),
            "");
    soon(() -> host.output().contains("up"));
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      address = "127.0.0.1:" + free.getLocalPort();
    }
  }

  @AfterEach
  void stop() {
    if (agent != null) {
      agent.close();
    }
    host.close();
  }

  @Test
  void isReadyOnceTheHostHasAShellAndTheCommonTools() throws IOException {
    String shell = hide("/bin/sh");
    String stat = hide("/usr/bin/stat");
    startAgent();
    assertThat(agent.output()).contains("not ready", "the host has no shell");
    assertThat(status("/readyz")).isEqualTo(503);
    assertThat(status("/healthz")).isEqualTo(200);
    try (CsiClient csi = new CsiClient(folder.resolve("plugins/glusterfs.davit.io/csi.sock"))) {
      CsiClient.Handle volume =
          csi.existing("v", Map.of("servers", "127.0.0.1", "path", "v"), CsiClient.fileSystem(""));
      assertThatThrownBy(() -> volume.stage(folder.resolve("staged")))
          .hasMessageContaining("the host has no shell");
    }

    onHost("umount", "--lazy", shell);
    soon(() -> agent.output().contains("the host lacks stat"));
    assertThat(status("/readyz")).isEqualTo(503);

    onHost("umount", stat);
    soon(() -> status("/readyz") == 200);
    assertThat(agent.output()).contains("the host can mount volumes now");
  }

  @Test
  void isNotReadyWithoutTheRightToEnterTheHost() throws IOException {
    startAgent("setpriv", "--bounding-set=-sys_admin", "--inh-caps=-sys_admin");

    assertThat(agent.output()).contains("not ready", "the container must be privileged");
    assertThat(status("/readyz")).isEqualTo(503);
  }

  @Test
  void isReadyOnAHostWithNoMountHelper() throws IOException {
    onHost("mount", "-t", "tmpfs", "empty", "/usr/sbin");
    startAgent();

    soon(() -> status("/readyz") == 200);
    assertThat(agent.output()).doesNotContain("not ready");
  }

  /** Starts the agent, and accepts its drivers as kubelet would. */
  private void startAgent(String... launcher) throws IOException {
    List<String> command = new ArrayList<>(List.of(launcher));
    command.addAll(
        new Archive(Files.createDirectory(folder.resolve("home")))
            .command(
                "node",
                "--node-name=n",
                "--kubelet-dir=" + folder,
                "--host-process=" + host.process().pid(),
                "--http=" + address));
    agent = Shell.start(command, "");
    for (String plugin : List.of("azurefile", "glusterfs", "iscsi", "local")) {
      Path socket = folder.resolve("plugins_registry/" + plugin + ".davit.io-reg.sock");
      soon(() -> Files.exists(socket));
      try (CsiClient kubelet = new CsiClient(socket)) {
        RegistrationGrpc.newBlockingStub(kubelet.channel())
            .withWaitForReady()
            .notifyRegistrationStatus(
                RegistrationStatus.newBuilder().setPluginRegistered(true).build());
      }
    }
  }

  /** Covers a program on the host, and returns what to unmount to bring it back. */
  private String hide(String program) throws IOException {
    String file = Path.of(program).toRealPath().toString();
    onHost("mount", "--bind", "/dev/null", file);
    return file;
  }

  private void onHost(String... words) {
    List<String> command =
        new ArrayList<>(List.of("nsenter", "--mount", "--target=" + host.process().pid(), "--"));
    command.addAll(List.of(words));
    Shell.run(command, "").ok();
  }

  private int status(String path) throws IOException {
    HttpURLConnection probe =
        (HttpURLConnection) URI.create("http://" + address + path).toURL().openConnection();
    try {
      return probe.getResponseCode();
    } finally {
      probe.disconnect();
    }
  }

  private static void soon(Callable<Boolean> condition) {
    await().atMost(Duration.ofMinutes(2)).until(condition);
  }
}
