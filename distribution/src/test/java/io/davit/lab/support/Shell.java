package io.davit.lab.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** Runs programs for the system tests. */
public final class Shell {
  private static final Duration LIMIT = Duration.ofMinutes(8);

  private Shell() {}

  /** How a program ended. */
  public record Result(List<String> command, int exit, String out, String err) {
    /** Asserts success, and returns the standard output. */
    public String ok() {
      assertThat(exit).as("exit code of %s%n%s%s", command, out, err).isZero();
      return out;
    }

    /** Asserts an exit code, and returns the standard error. */
    public String failed(int code) {
      assertThat(exit).as("exit code of %s%n%s%s", command, out, err).isEqualTo(code);
      return err;
    }
  }

  /** A program that is still running; closing it kills it. */
  public record Running(List<String> command, Process process, Path outFile, Path errFile)
      implements AutoCloseable {
    /** Returns what it has printed so far, standard error last. */
    public String output() {
      return read(outFile) + read(errFile);
    }

    /** Waits for its end. */
    public Result finish() {
      try (this) {
        assertThat(process.waitFor(LIMIT.toSeconds(), TimeUnit.SECONDS))
            .withFailMessage(() -> command + " did not end\n" + output())
            .isTrue();
        return new Result(command, process.exitValue(), read(outFile), read(errFile));
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new IllegalStateException(e);
      }
    }

    @Override
    public void close() {
      process.destroyForcibly().onExit().join();
    }
  }

  public static Result run(String... command) {
    return run(List.of(command), "");
  }

  public static Result run(List<String> command, String input) {
    return start(command, input).finish();
  }

  /** Runs a script that must succeed, and returns its output without the final newline. */
  public static String bash(String script) {
    return run("bash", "-euo", "pipefail", "-c", script).ok().strip();
  }

  public static Running start(List<String> command, String input) {
    try {
      Path in = Files.writeString(scratchFile(), input);
      Path out = scratchFile();
      Path err = scratchFile();
      Process process =
          new ProcessBuilder(command)
              .redirectInput(in.toFile())
              .redirectOutput(out.toFile())
              .redirectError(err.toFile())
              .start();
      return new Running(command, process, out, err);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Path scratchFile() throws IOException {
    Path file = Files.createTempFile("davit-test", null);
    file.toFile().deleteOnExit();
    return file;
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
