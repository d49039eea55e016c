package io.davit.core.internal.local;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;

final class Bash {
  private Bash() {}

  /** Runs a script that must succeed, and returns what it printed. */
  static String bash(Path directory, String script) throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder("bash", "-ec", script).redirectErrorStream(true);
    Process process = builder.directory(directory.toFile()).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
    return output;
  }
}
