package io.davit.core.internal.ssh;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.SshTarget;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.apache.sshd.common.config.keys.KeyUtils;
import org.apache.sshd.common.config.keys.PublicKeyEntry;
import org.apache.sshd.common.config.keys.writer.openssh.OpenSSHKeyPairResourceWriter;
import org.apache.sshd.common.keyprovider.KeyPairProvider;
import org.apache.sshd.common.session.Session;
import org.apache.sshd.common.session.SessionListener;
import org.apache.sshd.server.SshServer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Against a server on loopback that, like OpenSSH, hands each command line to a real shell. */
class SshConnectionsTest {
  private static final Duration LIMIT = Duration.ofSeconds(60);
  private static final KeyPair USER = generate("ssh-ed25519", 256);
  private static final KeyPair HOST = generate("ssh-ed25519", 256);
  private static final KeyPair HOST_ECDSA = generate("ecdsa-sha2-nistp256", 256);
  private static final KeyPair STRANGER = generate("ssh-ed25519", 256);

  @TempDir Path folder;
  private final AtomicInteger logins = new AtomicInteger();
  private final AtomicInteger started = new AtomicInteger();
  private final Map<KeyPair, Secret> privateKeys = new ConcurrentHashMap<>();
  private final SshServer server = SshServer.setUpDefaultServer();
  private final SshConnections ssh =
      new SshConnections(name -> new InetAddress[] {InetAddress.getLoopbackAddress()});

  @BeforeEach
  void startServer() throws IOException {
    server.setHost(InetAddress.getLoopbackAddress().getHostAddress());
    server.setKeyPairProvider(KeyPairProvider.wrap(HOST_ECDSA, HOST));
    server.setPublickeyAuthenticator(
        (user, key, session) -> KeyUtils.compareKeys(key, USER.getPublic()));
    server.setCommandFactory(
        (channel, line) -> {
          started.incrementAndGet();
          return new ShellCommand(line);
        });
    server.addSessionListener(
        new SessionListener() {
          @Override
          public void sessionCreated(Session session) {
            logins.incrementAndGet();
          }
        });
    server.start();
  }

  @AfterEach
  void stop() throws IOException {
    ssh.close();
    server.stop(true);
  }

  @Test
  void carriesInputOutputAndExitCode() {
    CommandResult result =
        run(Command.of("sh", "-c", "cat; echo oh >&2; exit 3").withInput("größe\n"));

    assertThat(result.stdout()).isEqualTo("größe\n");
    assertThat(result.stderr()).isEqualTo("oh\n");
    assertThat(result.exitCode()).isEqualTo(3);
  }

  @Test
  void aReplacedKeysConnectionsCloseOnceTheirCommandsHaveEnded() throws Exception {
    SshTarget old = target(USER, text(HOST)).withKeyName("default/ssh");
    SshTarget oldElsewhere =
        SshTarget.of("other", "root", old.privateKey(), text(HOST))
            .withPort(server.getPort())
            .withKeyName("default/ssh");
    SshTarget unrelated = old.withKeyName("default/another");
    ssh.run(oldElsewhere, Command.of("true"), LIMIT);
    ssh.run(unrelated, Command.of("true"), LIMIT);
    Path go = folder.resolve("go");
    Command waiting =
        Command.of("sh", "-c", "until test -e \"$0\"; do sleep .05; done", go.toString());
    CompletableFuture<CommandResult> running =
        CompletableFuture.supplyAsync(() -> ssh.run(old, waiting, LIMIT));
    await().atMost(LIMIT).until(() -> started.get() == 3);
    server.setPublickeyAuthenticator(
        (user, key, session) -> KeyUtils.compareKeys(key, STRANGER.getPublic()));

    ssh.run(target(STRANGER, text(HOST)).withKeyName("default/ssh"), Command.of("true"), LIMIT);
    Files.createFile(go);

    assertThat(running.get().exitCode()).isZero();
    await().atMost(LIMIT).until(() -> server.getActiveSessions().size() == 2);
    assertThat(ssh.run(unrelated, Command.of("true"), LIMIT).exitCode()).isZero();
    assertThat(logins).hasValue(4);
    fails(ErrorKind.DENIED, "root", () -> ssh.run(old, Command.of("true"), LIMIT));
  }

  /** Stands for a plugin's code on the stack. */
  public static final class Caller implements Executor {
    @Override
    public void execute(Runnable call) {
      call.run();
    }
  }

  @Test
  void theClientsThreadsDoNotKeepThePluginThatFirstUsedIt() throws Exception {
    WeakReference<ClassLoader> plugin = runFromAClassLoaderOfItsOwn();

    await()
        .atMost(LIMIT)
        .until(
            () -> {
              System.gc();
              return plugin.refersTo(null);
            });
  }

  private WeakReference<ClassLoader> runFromAClassLoaderOfItsOwn() throws Exception {
    URL classes = Caller.class.getProtectionDomain().getCodeSource().getLocation();
    try (URLClassLoader loader = new URLClassLoader(new URL[] {classes}, null)) {
      Executor caller =
          (Executor) loader.loadClass(Caller.class.getName()).getConstructor().newInstance();
      caller.execute(() -> assertThat(run(Command.of("true")).exitCode()).isZero());
      return new WeakReference<>(loader);
    }
  }

  @Test
  void hostileArgumentsStayText() {
    String touch = "touch " + folder.resolve("planted");
    String[] hostile = {
      "$(" + touch + ")",
      "`" + touch + "`",
      "'; " + touch + "; '",
      "\"; " + touch + " #",
      "a\n" + touch,
      "",
      " ",
      "*",
      "~",
      "$HOME",
      "\\",
      "\\'",
      "-rf",
      "../..",
      "a,b",
      "!!"
    };

    String printed = run(Command.of("printf", "%s\\0").withArguments(hostile)).stdout();

    assertThat(printed).isEqualTo(String.join("\0", hostile) + "\0");
    assertThat(folder).isEmptyDirectory();
  }

  @Test
  void manyCommandsShareOneConnection() {
    assertThat(
            IntStream.range(0, 20)
                .parallel()
                .mapToObj(n -> run(Command.of("echo", "" + n)).stdout()))
        .containsExactlyElementsOf(IntStream.range(0, 20).mapToObj(n -> n + "\n").toList());
    assertThat(logins).hasValue(1);
  }

  @Test
  void logsInAgainAfterTheConnectionIsLost() {
    run(Command.of("true"));
    server.getActiveSessions().forEach(session -> session.close(true));

    assertThat(run(Command.of("true")).succeeded()).isTrue();
    assertThat(logins).hasValue(2);
  }

  @Test
  void acceptsAnyPinnedTypeInKeyscanForm() {
    for (KeyPair key : List.of(HOST, HOST_ECDSA)) {
      String scan = "# a comment\n[storage]:22 " + text(STRANGER) + " x\nstorage " + text(key);
      String pinned = key == HOST ? scan : "storage " + text(key);
      assertThat(ssh.run(target(USER, pinned), Command.of("true"), LIMIT).succeeded()).isTrue();
    }
  }

  @Test
  void refusesAnotherHostKeyEvenWhileConnected() {
    run(Command.of("true"));

    fails(
        ErrorKind.DENIED,
        "not the pinned one",
        () -> ssh.run(target(USER, text(STRANGER)), Command.of("true"), LIMIT));
    assertThat(started).hasValue(1);
  }

  @Test
  void reportsARefusedPrivateKey() {
    fails(
        ErrorKind.DENIED,
        "authorized_keys",
        () -> ssh.run(target(STRANGER, text(HOST)), Command.of("true"), LIMIT));
  }

  @Test
  void refusesMalformedKeysBeforeConnecting() {
    for (String pinned :
        List.of("", "# none", "SHA256:abc", "ssh-ed25519 AAAA", "@revoked * " + text(HOST))) {
      fails(
          ErrorKind.INVALID,
          "host key",
          () -> ssh.run(target(USER, pinned), Command.of("true"), LIMIT));
    }
    SshTarget garbage =
        SshTarget.of("storage", "root", Secret.of("canary"), text(HOST)).withPort(server.getPort());
    fails(ErrorKind.INVALID, "private key", () -> ssh.run(garbage, Command.of("true"), LIMIT));
    assertThat(logins).hasValue(0);
  }

  @Test
  void obeysTheResolver() {
    try (SshConnections guarded =
        new SshConnections(
            name -> {
              throw ErrorKind.DENIED.error("%s is barred", name);
            })) {
      fails(
          ErrorKind.DENIED,
          "storage is barred",
          () -> guarded.run(target(USER, text(HOST)), Command.of("true"), LIMIT));
    }
    assertThat(logins).hasValue(0);
  }

  @Test
  void aCommandThatNeverStartedIsUnavailable() throws IOException {
    fails(ErrorKind.UNAVAILABLE, "not installed", () -> run(Command.of("no-such-program")));
    try (ServerSocket silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      SshTarget target = target(USER, text(HOST)).withPort(silent.getLocalPort());
      fails(
          ErrorKind.UNAVAILABLE,
          "cannot reach",
          () -> ssh.run(target, Command.of("true"), Duration.ofMillis(300)));
    }
  }

  @Test
  void aCommandWhoseEndIsNotSeenHasAnUnknownOutcome() {
    run(Command.of("true"));

    fails(
        ErrorKind.OUTCOME_UNKNOWN,
        "sleep",
        () ->
            ssh.run(target(USER, text(HOST)), Command.of("sleep", "100"), Duration.ofMillis(500)));
    fails(ErrorKind.OUTCOME_UNKNOWN, "printed more than", () -> run(Command.of("yes")));
    assertThat(run(Command.of("true")).succeeded()).isTrue();
  }

  @Test
  void aLostConnectionDoesNotRunTheCommandTwice() {
    CompletableFuture<Void> call =
        CompletableFuture.runAsync(
            () -> fails(ErrorKind.OUTCOME_UNKNOWN, "sleep", () -> run(Command.of("sleep", "100"))));
    await().atMost(LIMIT).until(() -> started.get() == 1);
    server.getActiveSessions().forEach(session -> session.close(true));

    call.join();
    assertThat(started).hasValue(1);
  }

  @Test
  void anInterruptEndsTheWaitAndIsKept() {
    Thread caller = Thread.currentThread();
    CompletableFuture<Void> interrupter =
        CompletableFuture.runAsync(
            () -> {
              await().atMost(LIMIT).until(() -> started.get() == 1);
              caller.interrupt();
            });

    fails(ErrorKind.OUTCOME_UNKNOWN, "sleep", () -> run(Command.of("sleep", "100")));
    assertThat(Thread.interrupted()).isTrue();
    interrupter.join();
  }

  private CommandResult run(Command command) {
    return ssh.run(target(USER, text(HOST)), command, LIMIT);
  }

  private SshTarget target(KeyPair user, String pinned) {
    ByteArrayOutputStream pem = new ByteArrayOutputStream();
    try {
      OpenSSHKeyPairResourceWriter.INSTANCE.writePrivateKey(user, "", null, pem);
    } catch (IOException | GeneralSecurityException e) {
      throw new AssertionError(e);
    }
    // The form holds random bytes, and equal targets share a connection.
    Secret key = privateKeys.computeIfAbsent(user, unused -> Secret.of(pem.toString(UTF_8)));
    return SshTarget.of("storage", "root", key, pinned).withPort(server.getPort());
  }

  private static void fails(ErrorKind kind, String text, ThrowingCallable call) {
    assertThatThrownBy(call)
        .hasMessageContaining(text)
        .isInstanceOfSatisfying(StorageException.class, e -> assertThat(e.kind()).isEqualTo(kind));
  }

  private static String text(KeyPair key) {
    return PublicKeyEntry.toString(key.getPublic());
  }

  private static KeyPair generate(String type, int bits) {
    try {
      return KeyUtils.generateKeyPair(type, bits);
    } catch (GeneralSecurityException e) {
      throw new AssertionError(e);
    }
  }
}
