package io.davit.core.internal.volumes;

import static io.davit.core.Failures.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.StorageException;
import io.davit.api.host.Commands;
import io.davit.api.host.Http;
import io.davit.api.host.HttpRequest;
import io.davit.api.host.SshTarget;
import io.davit.core.Davit;
import io.davit.core.GuiceModules;
import io.davit.core.PuppetPlugin;
import io.davit.core.VolumeSpec;
import jakarta.inject.Inject;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.config.keys.writer.openssh.OpenSSHKeyPairResourceWriter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClosingTest {
  private static final Duration PATIENCE = Duration.ofSeconds(40);

  /** The host services as a plugin is given them. */
  static final class Services {
    @Inject Http http;
    @Inject Commands commands;
  }

  @Test
  @SuppressWarnings("try") // The accepted sockets only have to stay open.
  void closingEndsCallsInFlightAndEveryThread(@TempDir Path home) throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    PuppetPlugin.Script script = new PuppetPlugin.Script();
    Services services = new Services();
    Davit davit =
        GuiceModules.install(
                script.install(Davit.builder().home(home).watchPlugins(Duration.ofMillis(20))),
                binder -> binder.requestInjection(services))
            .build();
    try (ServerSocket silent = new ServerSocket(0, 0, InetAddress.getLoopbackAddress())) {
      silent.setSoTimeout((int) PATIENCE.toMillis());
      URI address = URI.create("http://127.0.0.1:" + silent.getLocalPort());
      SshTarget server = sshTarget(silent.getLocalPort());
      CountDownLatch pausing = new CountDownLatch(1);
      script.provision =
          request -> {
            switch (request.name()) {
              case "http" -> services.http.send(HttpRequest.builder("GET", address).build());
              case "ssh" -> services.commands.over(server).check("true");
              default -> {
                pausing.countDown();
                request.pause(Duration.ofMinutes(4));
              }
            }
            return null;
          };
      FutureTask<Throwable> paused = provision(davit, "pause");
      pausing.await();
      FutureTask<Throwable> http = provision(davit, "http");
      FutureTask<Throwable> ssh = provision(davit, "ssh");

      try (Socket one = silent.accept();
          Socket other = silent.accept()) {
        awaitThreads(
            before,
            names ->
                assertThat(String.join(" ", names))
                    .contains("davit-scripted", "davit-plugin-watcher", "davit-http", "sshd-"));

        davit.close();

        awaitThreads(before, names -> assertThat(names).isEmpty());
      }
      assertThat(paused.get()).hasMessageContaining("interrupted");
      assertThat(List.of(http.get(), ssh.get())).hasOnlyElementsOfType(StorageException.class);
    }
    assertFails(ErrorKind.UNAVAILABLE, () -> davit.plugin("scripted"))
        .hasMessageContaining("closed");
  }

  private static FutureTask<Throwable> provision(Davit davit, String name) {
    FutureTask<Throwable> call =
        new FutureTask<>(
            () ->
                catchThrowable(
                    () -> davit.provision(VolumeSpec.builder(name, "scripted").build())));
    new Thread(call, "caller-" + name).start();
    return call;
  }

  private static void awaitThreads(Set<Thread> before, Consumer<List<String>> check) {
    await()
        .pollInSameThread()
        .atMost(PATIENCE)
        .untilAsserted(() -> check.accept(threadsSince(before)));
  }

  private static List<String> threadsSince(Set<Thread> before) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !before.contains(thread))
        // The JDK's own, such as the process reaper, are in the root group.
        .filter(thread -> Thread.currentThread().getThreadGroup().parentOf(thread.getThreadGroup()))
        .map(Thread::getName)
        .toList();
  }

  private static SshTarget sshTarget(int port) throws GeneralSecurityException, IOException {
    KeyPair key = KeyUtils.generateKeyPair("ssh-ed25519", 256);
    ByteArrayOutputStream pem = new ByteArrayOutputStream();
    OpenSSHKeyPairResourceWriter.INSTANCE.writePrivateKey(key, "", null, pem);
    String pinned = PublicKeyEntry.toString(key.getPublic());
    return SshTarget.of("127.0.0.1", "root", Secret.of(pem.toString(UTF_8)), pinned).withPort(port);
  }
}
