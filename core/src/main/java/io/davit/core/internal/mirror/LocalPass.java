package io.davit.core.internal.mirror;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.core.internal.support.Resources;
import io.davit.core.internal.support.Threads;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Runs passes on this machine. A pass ends with this process, also if that is killed.
 *
 * @param source a mount of the copy's own, since as root its options are changed
 * @param scratch a private folder, the same in each pass of one copy. The caller removes it.
 * @param timeout how long a pass may make no progress
 */
public record LocalPass(Path source, Path target, Path scratch, Duration timeout) {
  private static final long LOOK_MILLIS = 200;
  private static final long STOP_SECONDS = 10;

  /** Waits for the pass. An interrupt ends it, and leaves the thread's flag set. */
  public PassResult run(Pass pass, PassOutput output) {
    Process process = start(pass);
    Thread reader = Threads.named("copy").newThread(() -> read(process, output));
    reader.start();
    try {
      while (!process.waitFor(LOOK_MILLIS, TimeUnit.MILLISECONDS)) {
        output.requireProgressWithin(timeout);
      }
      reader.join(TimeUnit.SECONDS.toMillis(STOP_SECONDS));
      return output.result(process.exitValue());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw ErrorKind.FAILED.error("the copy was interrupted").withCause(e);
    } finally {
      stop(process);
    }
  }

  private Process start(Pass pass) {
    List<String> command =
        new ArrayList<>(
            List.of("setsid", "bash", "-c", Resources.text(LocalPass.class, "tether.sh"), "davit"));
    command.addAll(pass.command(source.toString(), target.toString()));
    command.add("on_host=yes");
    ProcessBuilder builder =
        new ProcessBuilder(command).directory(new File("/")).redirectErrorStream(true);
    builder.environment().put("TMPDIR", scratch.toString());
    try {
      return builder.start();
    } catch (IOException e) {
      throw ErrorKind.UNAVAILABLE
          .error("the program setsid is not installed, or cannot be started")
          .withCause(e);
    }
  }

  private static void read(Process process, PassOutput output) {
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8))) {
      for (String line; (line = lines.readLine()) != null; ) {
        output.accept(line);
      }
    } catch (IOException e) {
      output.accept("its messages were lost: " + e.getMessage());
    }
  }

  private static void stop(Process process) {
    try {
      process.getOutputStream().close();
    } catch (IOException e) {
      process.destroy();
    }
    // A volume cannot be unmounted while the pass has it open, so an interrupt must wait.
    process.onExit().completeOnTimeout(process, STOP_SECONDS, TimeUnit.SECONDS).join();
  }
}
