package io.davit.core.internal.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TreeWalkWithoutProcTest {
  private static final String WITHOUT_PROC =
      "exec unshare -rm sh -c 'mount -t tmpfs none /proc && echo hidden && exec \"$@\"' sh \"$@\"";

  static final class Remover {
    public static void main(String[] arguments) throws IOException {
      TreeWalk.walk(Path.of(arguments[0]), (entry, attributes) -> Files.delete(entry));
    }
  }

  @Test
  void theWalkFailsRatherThanPassOverEverything(@TempDir Path folder) throws Exception {
    Path java = Path.of(System.getProperty("java.home"));
    ProcessBuilder builder =
        new ProcessBuilder(
            "sh",
            "-c",
            WITHOUT_PROC,
            "sh",
            java.resolve("bin/java").toString(),
            "-cp",
            System.getProperty("java.class.path"),
            Remover.class.getName(),
            folder.toString());
    // The launcher finds its libraries through /proc.
    builder.environment().put("LD_LIBRARY_PATH", java.resolve("lib").toString());
    Process remover = builder.redirectErrorStream(true).start();
    String output = new String(remover.getInputStream().readAllBytes(), UTF_8);
    assumeTrue(output.contains("hidden\n"), "needs a mount namespace: " + output);

    assertThat(output).contains("/proc is not mounted");
    assertThat(remover.waitFor()).isOne();
  }
}
