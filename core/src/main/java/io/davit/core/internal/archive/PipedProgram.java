package io.davit.core.internal.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.core.internal.support.Threads;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.InterruptedIOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * A program whose input or output is streamed. It has no deadline, since its work grows with the
 * volume. Closing it ends it.
 */
final class PipedProgram implements AutoCloseable {
  private static final int KEPT_LINES = 10;
  private static final long STOP_SECONDS = 10;
  private static final Pattern NO_ROOM =
      Pattern.compile(
          ": (No space left on device|Disk quota exceeded|Wrote only \\d+ of \\d+ bytes?)$");

  private final Process process;
  private final Thread listener;
  private final List<String> firstLines = new ArrayList<>();
  private long lines;
  private volatile boolean outOfRoom;

  /** Starts it. Lines of its standard error that are {@code harmless} are dropped. */
  PipedProgram(List<String> arguments, Predicate<String> harmless) {
    ProcessBuilder builder = new ProcessBuilder(arguments).directory(new File("/"));
    builder.environment().put("LC_ALL", "C");
    // A user's defaults could exclude files, or switch off tar's guards.
    builder.environment().remove("TAR_OPTIONS");
    try {
      process = builder.start();
    } catch (IOException e) {
      throw ErrorKind.UNAVAILABLE
          .error("the program %s is not installed, or cannot be started", arguments.get(0))
          .withCause(e);
    }
    listener = Threads.named("errors").newThread(() -> listen(harmless));
    listener.start();
  }

  /** Runs a program that must succeed, and returns the start of its output. */
  static String check(String... arguments) throws IOException {
    try (PipedProgram program = new PipedProgram(List.of(arguments), line -> false)) {
      String output = new String(program.output().readNBytes(1 << 16), UTF_8);
      if (program.awaitExit() != 0) {
        throw ErrorKind.FAILED.error("%s failed", arguments[0]).withDetail(program.complaints());
      }
      return output;
    }
  }

  InputStream output() {
    return process.getInputStream();
  }

  OutputStream input() {
    return process.getOutputStream();
  }

  boolean isOutOfRoom() {
    return outOfRoom;
  }

  int awaitExit() throws InterruptedIOException {
    try {
      int exit = process.waitFor();
      listener.join();
      return exit;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("interrupted");
    }
  }

  /** Returns the first lines of its standard error; empty text if there are none. */
  synchronized String complaints() {
    return String.join("\n", firstLines)
        + (lines > KEPT_LINES ? "\nand " + (lines - KEPT_LINES) + " more" : "");
  }

  @Override
  public void close() {
    process.destroyForcibly();
    // The volume cannot be unmounted while the program has it open, so an interrupt must wait.
    process.onExit().completeOnTimeout(process, STOP_SECONDS, TimeUnit.SECONDS).join();
  }

  private void listen(Predicate<String> harmless) {
    try (BufferedReader errors =
        new BufferedReader(new InputStreamReader(process.getErrorStream(), UTF_8))) {
      for (String line; (line = errors.readLine()) != null; ) {
        if (NO_ROOM.matcher(line).find()) {
          outOfRoom = true;
        }
        if (!harmless.test(line)) {
          note(line);
        }
      }
    } catch (IOException e) {
      note("its messages were lost: " + e.getMessage());
    }
  }

  private synchronized void note(String line) {
    if (lines++ < KEPT_LINES) {
      firstLines.add(line);
    }
  }
}
