package io.davit.core.internal.usage;

import io.davit.core.internal.support.Threads;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;

/**
 * The programs that are measuring directories on this machine. Each has a time limit, and a mark
 * among its arguments by which any of Davit's processes finds it.
 */
public final class Walkers {
  private static final String MARK = "DAVIT_MEASURES=";

  /** The mark's place among the arguments of {@code timeout}. */
  private static final int MARK_AT = 5;

  /** One of them; {@code timeout} passes a signal on to all that it has started. */
  record Walker(ProcessHandle timeout, String root, List<String> arguments, Instant began) {}

  private Walkers() {}

  /** Ends the walks that keep a mount busy, and returns whether there were any. */
  public static boolean stopAt(Path mountPoint) {
    List<Walker> holders =
        running().stream()
            .filter(walker -> (walker.root() + "/").startsWith(mountPoint + "/"))
            .toList();
    holders.forEach(walker -> walker.timeout().destroy());
    return !holders.isEmpty();
  }

  static List<Walker> running() {
    List<Walker> walkers = new ArrayList<>();
    for (ProcessHandle process : ProcessHandle.allProcesses().toList()) {
      ProcessHandle.Info info = process.info();
      List<String> arguments = List.of(info.arguments().orElse(new String[0]));
      if (arguments.size() > MARK_AT && arguments.get(MARK_AT).startsWith(MARK)) {
        String root = arguments.get(MARK_AT).substring(MARK.length());
        walkers.add(
            new Walker(process, root, arguments, info.startInstant().orElse(Instant.EPOCH)));
      }
    }
    return walkers;
  }

  /** Returns a command in a process group of its own, which Ctrl-C does not reach. */
  static ProcessBuilder command(Path root, Duration limit, List<String> program) {
    List<String> arguments =
        new ArrayList<>(
            List.of("timeout", "-s", "KILL", Long.toString(limit.toSeconds()), "env", "LC_ALL=C"));
    arguments.add(MARK.concat(root.toString()));
    arguments.addAll(program);
    return new ProcessBuilder(arguments)
        .directory(new File("/"))
        .redirectInput(new File("/dev/null"))
        .redirectErrorStream(true);
  }

  static Process start(ProcessBuilder command) {
    // The JDK may start a lasting thread here.
    return Threads.apartFromPlugins(
        () -> {
          try {
            return command.start();
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }
}
