package io.davit.core.internal.host;

import static io.davit.core.Failures.assertFails;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.davit.api.ErrorKind;
import io.davit.core.Davit;
import io.davit.core.internal.volumes.RoutedVolumes;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Two runtimes on one home in one JVM. */
class SharedLocksTest {
  @TempDir Path folder;

  private Davit runtime(String home) {
    return Davit.builder().home(folder.resolve(home)).timeout(Duration.ofMillis(100)).build();
  }

  static final class Probe {
    public static void main(String[] arguments) {
      FileLocks locks = new FileLocks(Path.of(arguments[0]), new CurrentCall(Duration.ZERO));
      System.out.print(locks.tryHold("key").isPresent() ? "free" : "taken");
    }
  }

  private String asAnotherProcessSeesIt() {
    try {
      Process probe =
          new ProcessBuilder(
                  Path.of(System.getProperty("java.home"), "bin/java").toString(),
                  "-XX:TieredStopAtLevel=1",
                  "-cp",
                  System.getProperty("java.class.path"),
                  Probe.class.getName(),
                  folder.resolve("home/locks").toString())
              .start();
      return new String(probe.getInputStream().readAllBytes(), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Test
  void closingOneLeavesTheOthersLocksHeld() throws IOException {
    try (Davit first = runtime("home")) {
      Files.createSymbolicLink(folder.resolve("link"), first.home());
      RoutedVolumes.hostOf(first)
          .locks()
          .run(
              "key",
              () -> {
                Davit second = runtime("link");
                second.close();
                second.close();
                assertThat(asAnotherProcessSeesIt()).isEqualTo("taken");
              });
      assertThat(asAnotherProcessSeesIt()).isEqualTo("free");
    }
  }

  @Test
  void theirThreadsExcludeEachOtherAndEitherMayCloseFirst() {
    Davit first = runtime("home");
    try (Davit second = runtime("home")) {
      FileLocks theirs = RoutedVolumes.hostOf(second).locks();
      Runnable rival = () -> assertFails(ErrorKind.BUSY, () -> theirs.call("key", () -> 1));
      RoutedVolumes.hostOf(first)
          .locks()
          .run("key", () -> CompletableFuture.runAsync(rival).join());
      first.close();

      assertThat(theirs.call("key", () -> 1)).isOne();
      assertFails(
          ErrorKind.UNAVAILABLE, () -> RoutedVolumes.hostOf(first).locks().call("key", () -> 1));
    }
  }
}
