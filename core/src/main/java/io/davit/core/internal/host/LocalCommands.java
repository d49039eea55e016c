package io.davit.core.internal.host;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.api.ErrorKind;
import io.davit.api.Sizes;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.api.host.SshTarget;
import io.davit.core.internal.support.PrivateFiles;
import io.davit.core.internal.support.Threads;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Runs programs on this machine. */
final class LocalCommands implements Commands {
  private static final Logger LOG = LoggerFactory.getLogger(LocalCommands.class);
  private static final int MAX_OUTPUT_BYTES = 16 << 20;
  private static final int PIPE_BYTES = 4096;
  private static final long POLL_MILLIS = 5;

  /** Storage tools live in sbin, which an ordinary user's or a service's PATH may lack. */
  private final String searchPath =
      System.getenv().getOrDefault("PATH", "") + ":/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin";

  private final CurrentCall calls;
  private final Function<SshTarget, Commands> remote;

  LocalCommands(CurrentCall calls, Function<SshTarget, Commands> remote) {
    this.calls = calls;
    this.remote = remote;
  }

  @Override
  public CommandResult run(Command command) {
    CallScope call = calls.get();
    if (call.isRunningToTheEnd()) {
      return runToTheEnd(command, call);
    }
    Duration limit = call.within(command.timeout());
    if (limit.isZero()) {
      throw call.timedOut();
    }
    LOG.debug("running {}", call.mask(command.toString()));
    Process process = start(prepare(command));
    try {
      feed(process, command.input().getBytes(UTF_8));
      return collect(command, process, limit);
    } catch (InterruptedException e) {
      throw CallScope.interrupted();
    } catch (IOException e) {
      throw ErrorKind.OUTCOME_UNKNOWN.error("lost the output of %s", program(command)).withCause(e);
    } finally {
      if (process.isAlive()) {
        List<ProcessHandle> children = process.descendants().toList();
        process.destroyForcibly();
        children.forEach(ProcessHandle::destroyForcibly);
      }
    }
  }

  @Override
  public boolean has(String program) {
    return find(program).isPresent();
  }

  @Override
  public Commands over(SshTarget target) {
    return remote.apply(target);
  }

  private Optional<Path> find(String program) {
    Stream<Path> places =
        program.contains("/")
            ? Stream.of(Path.of(program))
            : Arrays.stream(searchPath.split(":"))
                .filter(folder -> folder.startsWith("/"))
                .map(folder -> Path.of(folder, program));
    return places.filter(file -> Files.isRegularFile(file) && Files.isExecutable(file)).findFirst();
  }

  /**
   * Runs a program so that it can outlive this process: in a session of its own, which Ctrl-C does
   * not reach, and printing to files, since a closed pipe would kill it.
   */
  private CommandResult runToTheEnd(Command command, CallScope call) {
    LOG.debug("running {} to its end", call.mask(command.toString()));
    ProcessBuilder builder = prepare(command);
    find("setsid").ifPresent(setsid -> builder.command().add(0, setsid.toString()));
    try (OutputFile out = new OutputFile();
        OutputFile err = new OutputFile()) {
      Process process = start(builder.redirectOutput(out.redirect()).redirectError(err.redirect()));
      out.unlink();
      err.unlink();
      feed(process, command.input().getBytes(UTF_8));
      while (true) {
        try {
          return CommandResult.of(command, process.waitFor(), out.read(), err.read());
        } catch (InterruptedException e) {
          call.deferInterrupt();
        }
      }
    } catch (IOException e) {
      throw ErrorKind.OUTCOME_UNKNOWN
          .error("cannot keep the output of %s: %s", program(command), e)
          .withCause(e);
    }
  }

  /** A temporary file that can be read after its name has gone. */
  private static final class OutputFile implements AutoCloseable {
    private final Path file;
    private final InputStream content;

    OutputFile() throws IOException {
      // A container's root file system may be read-only.
      Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
      file =
          Files.createTempFile(
              Files.isWritable(temporary) ? temporary : Path.of("/dev/shm"), "davit-", ".out");
      content = new FileInputStream(file.toFile());
    }

    ProcessBuilder.Redirect redirect() {
      return ProcessBuilder.Redirect.appendTo(file.toFile());
    }

    void unlink() {
      if (!file.toFile().delete()) {
        LOG.trace("{} was not removed", file);
      }
    }

    String read() throws IOException {
      return new String(content.readNBytes(MAX_OUTPUT_BYTES), UTF_8);
    }

    @Override
    public void close() throws IOException {
      unlink();
      content.close();
    }
  }

  private ProcessBuilder prepare(Command command) {
    List<String> arguments = new ArrayList<>(command.arguments());
    Path program =
        find(program(command))
            .orElseThrow(
                () ->
                    ErrorKind.UNAVAILABLE.error(
                        "the program %s is not installed", program(command)));
    arguments.set(0, program.toAbsolutePath().toString());
    // A helper that stays behind, such as a FUSE client, must not pin our working directory.
    ProcessBuilder builder = new ProcessBuilder(arguments).directory(new File("/"));
    builder.environment().put("LC_ALL", "C");
    builder.environment().put("PATH", searchPath.replaceFirst("^:", ""));
    builder.environment().putAll(command.environment());
    return builder;
  }

  private static Process start(ProcessBuilder builder) {
    // The JDK may start a lasting thread here, which would inherit a plugin's class loader.
    Thread thread = Thread.currentThread();
    ClassLoader callers = thread.getContextClassLoader();
    thread.setContextClassLoader(LocalCommands.class.getClassLoader());
    try {
      return builder.start();
    } catch (IOException e) {
      throw PrivateFiles.failure("start", Path.of(builder.command().get(0)), e);
    } finally {
      thread.setContextClassLoader(callers);
    }
  }

  private static void feed(Process process, byte[] input) {
    Runnable write =
        () -> {
          try (OutputStream out = process.getOutputStream()) {
            out.write(input);
          } catch (IOException e) {
            LOG.debug("the program did not read all its input");
          }
        };
    if (input.length <= PIPE_BYTES) {
      write.run();
    } else {
      Threads.named("input").newThread(write).start();
    }
  }

  // Polls rather than reading to the end: a daemon that the program starts may keep the pipes open.
  private static CommandResult collect(Command command, Process process, Duration limit)
      throws IOException, InterruptedException {
    long end = System.nanoTime() + limit.toNanos();
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    ByteArrayOutputStream err = new ByteArrayOutputStream();
    boolean ended = false;
    int moved = 0;
    while (!ended) {
      ended = process.waitFor(moved > 0 ? 0 : POLL_MILLIS, TimeUnit.MILLISECONDS);
      moved = drain(process.getInputStream(), out) + drain(process.getErrorStream(), err);
      if (out.size() + err.size() > MAX_OUTPUT_BYTES) {
        throw ErrorKind.OUTCOME_UNKNOWN.error(
            "%s printed more than %s", program(command), Sizes.format(MAX_OUTPUT_BYTES));
      }
      if (!ended && System.nanoTime() - end > 0) {
        throw ErrorKind.OUTCOME_UNKNOWN.error(
            "%s did not end within %s", program(command), CallScope.describe(limit));
      }
    }
    return CommandResult.of(command, process.exitValue(), out.toString(UTF_8), err.toString(UTF_8));
  }

  private static int drain(InputStream from, ByteArrayOutputStream to) throws IOException {
    // The JDK swaps the pipe for a buffer when the program ends, holding this monitor.
    synchronized (from) {
      byte[] bytes = from.readNBytes(from.available());
      to.writeBytes(bytes);
      return bytes.length;
    }
  }

  private static String program(Command command) {
    return command.arguments().get(0);
  }
}
