package io.davit.core.internal.host;

import static io.davit.core.Failures.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.awaitility.Awaitility.await;

import io.davit.api.ErrorKind;
import io.davit.api.Secret;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.core.internal.support.PrivateFiles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HostServicesTest {
  @TempDir Path home;
  private HostServices host;

  @BeforeEach
  void start() {
    Settings settings = new Settings();
    settings.home = home;
    host = new HostServices(settings);
  }

  @AfterEach
  void stop() {
    host.locks().close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"$(id)", "a b", "'\"", "-n", "a\nb", "*", ""})
  void argumentsStayText(String argument) {
    assertThat(host.commands().check("printf", "[%s]", argument)).isEqualTo("[" + argument + "]");
  }

  @Test
  void inputEnvironmentAndLargeOutputArrive() {
    String input = "x".repeat(1 << 20);
    CommandResult result =
        host.commands()
            .run(
                Command.of("sh", "-c", "cat; echo $KEY >&2; exit 3")
                    .withInput(input)
                    .withEnvironment("KEY", Secret.of("hunter2")));

    assertThat(result.exitCode()).isEqualTo(3);
    assertThat(result.stdout()).isEqualTo(input);
    assertThat(result.stderr()).isEqualTo("hunter2\n");
  }

  @Test
  void aProgramThatHangsIsKilledWithItsChildren() throws IOException {
    Path child = home.resolve("child");
    Command hangs = Command.of("sh", "-c", "sleep 600 & echo $! >\"$0\"; wait", child.toString());

    assertFails(
        ErrorKind.OUTCOME_UNKNOWN,
        () -> host.commands().run(hangs.withTimeout(Duration.ofSeconds(2))));

    Path commandLine = Path.of("/proc", Files.readString(child).strip(), "cmdline");
    await().until(() -> PrivateFiles.readText(commandLine).orElse("").isEmpty());
  }

  @Test
  void aDaemonThatKeepsThePipesOpenDoesNotHoldTheCall() {
    long daemon = Long.parseLong(host.commands().check("sh", "-c", "sleep 600 & echo $!").strip());

    assertThat(ProcessHandle.of(daemon).orElseThrow().destroyForcibly()).isTrue();
  }

  @Test
  void endlessOutputAndAMissingProgramAreTypedErrors() {
    assertFails(ErrorKind.OUTCOME_UNKNOWN, () -> host.commands().check("yes"))
        .hasMessageContaining("more than 16Mi");
    assertFails(ErrorKind.UNAVAILABLE, () -> host.commands().check("no-such-program"))
        .hasMessageContaining("not installed");
  }

  @Test
  void aLockExcludesThreadsAndCanBeTakenAgain() {
    int[] count = {0};

    IntStream.range(0, 8)
        .mapToObj(
            n ->
                CompletableFuture.runAsync(
                    () ->
                        IntStream.range(0, 200)
                            .forEach(
                                i ->
                                    host.locks()
                                        .run(
                                            "key",
                                            () ->
                                                host.locks()
                                                    .run(
                                                        "key",
                                                        () -> {
                                                          int seen = count[0];
                                                          Thread.onSpinWait();
                                                          count[0] = seen + 1;
                                                        }))),
                    work -> new Thread(work).start()))
        .toList()
        .forEach(CompletableFuture::join);

    assertThat(count[0]).isEqualTo(1600);
  }

  @Test
  void aLockHoldsAcrossProcessesAndEndsWithItsHolder() throws Exception {
    Process holder =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin/java").toString(),
                "-cp",
                System.getProperty("java.class.path"),
                Holder.class.getName(),
                home.toString())
            .start();
    try {
      assertThat(holder.inputReader(UTF_8).readLine()).isEqualTo("held");
      assertFails(
          ErrorKind.BUSY,
          () ->
              host.calls()
                  .during(
                      new CallScope(Duration.ofMillis(100), text -> {}),
                      () -> host.locks().call("key", () -> 1)));
      assertThat(host.locks().call("other", () -> 1)).isOne();
    } finally {
      holder.destroyForcibly().waitFor();
    }
    assertThat(host.locks().call("key", () -> 1)).isOne();
  }

  static final class Holder {
    public static void main(String[] arguments) {
      new FileLocks(Path.of(arguments[0], "locks"), new CurrentCall(Duration.ofMinutes(1)))
          .run(
              "key",
              () -> {
                System.out.println("held");
                new Semaphore(0).acquireUninterruptibly();
              });
    }
  }

  @Test
  void aPluginCannotWriteOutsideItsDirectory() {
    assertFails(
        ErrorKind.INVALID,
        () -> new PluginHost(host, "a").writeFile(Path.of("../b/x"), new byte[0]));
  }

  @Test
  void readsMountTableLines() {
    assertThat(
            MountTable.parse(
                "36 35 0:5 /sda//deleted /mnt/a\\040b\\134 ro,relatime shared:1 master:2 - fuse.glusterfs h:/v rw,x=1\n"))
        .containsExactly(
            new MountTable.Line(
                Path.of("/mnt/a b\\"),
                "h:/v",
                "fuse.glusterfs",
                "0:5",
                "/sda",
                List.of("ro", "relatime", "rw", "x=1"),
                true));
  }

  @Property(seed = "6", tries = 20_000)
  void anyMountTableGivesEntriesOrATypedError(
      @ForAll @Chars({' ', '-', '\\', '0', '4', '/', ',', '$', 'é', '\0'}) String text) {
    Throwable thrown = catchThrowable(() -> MountTable.parse("1 2 3 4 " + text + " - " + text));
    assertThat(thrown == null || thrown instanceof StorageException).as("%s", thrown).isTrue();
  }
}
