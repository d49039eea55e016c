package io.davit.lab.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.cli.Main;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import java.io.Serializable;
import java.io.StringWriter;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One JVM that stays up in the guest, where starting and warming one takes many seconds. It has the
 * tests' class path, and runs their lambdas one at a time. Its static fields last between calls.
 */
public final class GuestJvm {
  private static @Nullable Process process;

  private GuestJvm() {}

  /** Work for the guest. What it captures and returns must be serializable: a Path is not. */
  public interface Work<T> extends Serializable {
    T call() throws Exception;
  }

  /** Work with no result. */
  public interface Action extends Serializable {
    void run() throws Exception;
  }

  private record Answer(@Nullable Object value, String failure) implements Serializable {}

  /** Runs work in the guest. Whatever it throws fails the test, with the guest's stack trace. */
  @SuppressWarnings("unchecked")
  public static synchronized <T> T call(Work<T> work) {
    try {
      Process jvm = started();
      send(work, jvm.getOutputStream());
      Answer answer = (Answer) new ObjectInputStream(jvm.getInputStream()).readObject();
      if (!answer.failure().isEmpty()) {
        throw new AssertionError("in the guest: " + answer.failure());
      }
      return (T) Objects.requireNonNull(answer.value());
    } catch (IOException | ClassNotFoundException e) {
      throw new IllegalStateException("the guest's JVM is lost: see guest/jvm.log", e);
    }
  }

  public static void run(Action action) {
    call(
        () -> {
          action.run();
          return true;
        });
  }

  /**
   * Runs a {@code davit} command, with the archive's plugins and a fresh runtime.
   *
   * @param home a path in the guest
   * @param input its standard input
   */
  public static Shell.Result davit(String home, String input, String... arguments) {
    List<String> command =
        Stream.concat(
                Stream.of("--home", home, "--plugins", Archive.PLUGINS.toString()),
                Stream.of(arguments))
            .toList();
    List<String> printed =
        call(
            () -> {
              StringWriter out = new StringWriter();
              StringWriter err = new StringWriter();
              System.setIn(new ByteArrayInputStream(input.getBytes(UTF_8)));
              int exit =
                  Main.run(
                      new PrintWriter(out, true),
                      new PrintWriter(err, true),
                      command.toArray(String[]::new));
              return List.of(String.valueOf(exit), out.toString(), err.toString());
            });
    return new Shell.Result(
        command, Integer.parseInt(printed.get(0)), printed.get(1), printed.get(2));
  }

  /** Serves calls in the guest, until the tests' JVM ends. */
  public static void main(String[] arguments) throws IOException, ClassNotFoundException {
    var requests = System.in;
    OutputStream answers = System.out;
    System.setOut(System.err);
    while (true) {
      Work<?> work;
      try {
        work = (Work<?>) new ObjectInputStream(requests).readObject();
      } catch (EOFException e) {
        Runtime.getRuntime().halt(0);
        return;
      }
      send(answer(work), answers);
    }
  }

  private static Answer answer(Work<?> work) {
    try {
      return new Answer(work.call(), "");
    } catch (Exception | AssertionError | LinkageError e) {
      StringWriter trace = new StringWriter();
      e.printStackTrace(new PrintWriter(trace, true));
      return new Answer(null, trace.toString());
    }
  }

  private static void send(Object message, OutputStream stream) throws IOException {
    ObjectOutputStream objects = new ObjectOutputStream(new BufferedOutputStream(stream));
    objects.writeObject(message);
    objects.flush();
  }

  private static Process started() throws IOException {
    if (process == null) {
      // The archive's libraries come first, so that a search for a class ends early.
      String classPath =
          Archive.FOLDER.resolve("lib/*") + ":" + System.getProperty("java.class.path");
      List<String> java =
          List.of(
              "java",
              "-XX:TieredStopAtLevel=1",
              "-XX:+UseSerialGC",
              "-XX:-UsePerfData",
              "-XX:+UnlockDiagnosticVMOptions",
              "-XX:-BytecodeVerificationRemote",
              "-Xms256m",
              "-Djdk.lang.Process.launchMechanism=VFORK",
              "-Xlog:disable",
              "-XX:+DisplayVMOutputToStderr",
              "-Dguice_bytecode_gen_option=DISABLED",
              "-Ddavit.root=" + Archive.ROOT,
              "-cp",
              classPath,
              GuestJvm.class.getName());
      process =
          new ProcessBuilder(Guest.command(java))
              .redirectError(Archive.labState("guest/jvm.log").toFile())
              .start();
    }
    return process;
  }
}
