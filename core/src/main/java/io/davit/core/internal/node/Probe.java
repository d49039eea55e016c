package io.davit.core.internal.node;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.api.host.Command;
import io.davit.api.host.CommandResult;
import io.davit.api.host.Commands;
import io.davit.core.Usage;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Measures a mount through a program, which can be killed if the mount hangs; a thread cannot. */
final class Probe {
  static final String DEVICE_GONE = "its device has been detached";
  static final String NOT_MOUNTED = "nothing is mounted there any more";
  static final String NO_ANSWER = "it does not answer";
  static final String NO_PATH = "no path to its disk works";

  private static final Duration LIMIT = Duration.ofSeconds(20);
  private static final Duration STOP_LIMIT = Duration.ofSeconds(1);
  private static final int NOT_RUN = 126;
  private static final int KILLED = 128;

  /** Errors that tell of the probe or the node, and nothing of the mount. */
  private static final Pattern NO_PROOF =
      Pattern.compile(
          "Permission denied|Cannot allocate memory|memory exhausted|Too many open files");

  private static final Command FIGURES_OF = Command.of("stat", "-f", "-c", "%S %b %f %a %c %d");
  private static final Command INODE_OF = Command.of("stat", "-c", "%i");
  private static final Pattern FIGURES = Pattern.compile("\\d{1,18}( \\d{1,18}){5}");

  /** A mount's figures, or what is wrong with it. Only a dead one is worth mounting again. */
  record Reading(
      long totalBytes,
      long usedBytes,
      long availableBytes,
      long totalInodes,
      long usedInodes,
      long availableInodes,
      Optional<String> problem,
      boolean dead)
      implements Usage {
    static Reading broken(String problem, boolean dead) {
      return new Reading(0, 0, 0, 0, 0, 0, Optional.of(problem), dead);
    }
  }

  private Probe() {}

  static Reading read(Commands commands, Path path, boolean raw) {
    if (raw) {
      return run(
          commands,
          Command.of("blockdev", "--getsize64", path.toString()),
          output -> {
            long size = RawDevices.parseSize(output);
            return size == 0
                ? Reading.broken(DEVICE_GONE, true)
                : new Reading(size, 0, 0, 0, 0, 0, Optional.empty(), false);
          });
    }
    return run(commands, FIGURES_OF.withArguments(path.toString()), Probe::parse);
  }

  /** A disk's file system that has shut down still reports its figures, but no longer its files. */
  static Reading readDisk(Commands commands, Path path) {
    Reading top =
        run(
            commands,
            INODE_OF.withArguments(path.toString()),
            output -> new Reading(0, 0, 0, 0, 0, 0, Optional.empty(), false));
    return top.problem().isPresent() ? top : read(commands, path, false);
  }

  /**
   * Reads many file systems with two programs at most. Returns nothing unless all of them work.
   *
   * @param disks those of the paths that need {@link #readDisk}
   */
  static List<Reading> readAll(
      Commands commands, List<Path> paths, List<Path> disks, Duration limit) {
    if (!disks.isEmpty() && !commands.run(of(INODE_OF, disks).withTimeout(limit)).succeeded()) {
      return List.of();
    }
    CommandResult result = commands.run(of(FIGURES_OF, paths).withTimeout(limit));
    List<String> lines = result.stdout().lines().toList();
    return result.succeeded() && lines.size() == paths.size()
        ? lines.stream().map(Probe::parse).toList()
        : List.of();
  }

  /** Returns whether an earlier probe of this process still waits for a mount. */
  static boolean isWaitingAt(Path path) {
    return !waitingAt(path).isEmpty();
  }

  /** Kills this process's probes of a mount, which keep it busy. Returns whether that freed it. */
  static boolean stopAt(Path path) {
    List<ProcessHandle> probes = waitingAt(path);
    probes.forEach(ProcessHandle::destroyForcibly);
    long end = System.nanoTime() + STOP_LIMIT.toNanos();
    while (probes.stream().anyMatch(ProcessHandle::isAlive) && System.nanoTime() - end < 0) {
      LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
    }
    return !probes.isEmpty() && probes.stream().noneMatch(ProcessHandle::isAlive);
  }

  private static List<ProcessHandle> waitingAt(Path path) {
    return ProcessHandle.current()
        .children()
        .filter(
            child -> {
              List<String> words = List.of(child.info().arguments().orElse(new String[0]));
              return words.contains(path.toString())
                  && Stream.of(FIGURES_OF, INODE_OF)
                      .map(Command::arguments)
                      .anyMatch(probe -> words.containsAll(probe.subList(1, probe.size())));
            })
        .toList();
  }

  private static Command of(Command probe, List<Path> paths) {
    return probe.withArguments(paths.stream().map(Path::toString).toArray(String[]::new));
  }

  private static Reading run(Commands commands, Command command, Function<String, Reading> parser) {
    CommandResult result;
    try {
      result = commands.run(command.withTimeout(LIMIT));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.OUTCOME_UNKNOWN) {
        throw e;
      }
      return Reading.broken(NO_ANSWER, false);
    }
    if (result.exitCode() > KILLED) {
      return Reading.broken(NO_ANSWER, false);
    }
    if (result.succeeded()) {
      return parser.apply(result.stdout().strip());
    }
    String reason = result.summary().replaceFirst(".*: ", "");
    return Reading.broken(reason, result.exitCode() < NOT_RUN && !NO_PROOF.matcher(reason).find());
  }

  private static Reading parse(String figures) {
    if (!FIGURES.matcher(figures).matches()) {
      throw ErrorKind.FAILED.error(
          "stat printed \"%s\" instead of a file system's figures", figures);
    }
    long[] n = Arrays.stream(figures.split(" ")).mapToLong(Long::parseLong).toArray();
    return new Reading(
        n[0] * n[1],
        n[0] * (n[1] - n[2]),
        n[0] * n[3],
        n[4],
        n[4] - n[5],
        n[5],
        Optional.empty(),
        false);
  }
}
