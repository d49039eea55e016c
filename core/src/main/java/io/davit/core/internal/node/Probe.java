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
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;

/** Measures a mount through a program, which can be killed if the mount hangs; a thread cannot. */
final class Probe {
  static final String DEVICE_GONE = "its device has been detached";

  private static final Duration LIMIT = Duration.ofSeconds(20);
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
    return run(
        commands,
        Command.of("stat", "-f", "-c", "%S %b %f %a %c %d", path.toString()),
        Probe::parse);
  }

  /** Returns what is wrong, if the top directory cannot be looked at. */
  static Optional<Reading> lookAt(Commands commands, Path path) {
    return Optional.of(
            run(
                commands,
                Command.of("stat", "-c", "%i", path.toString()),
                output -> new Reading(0, 0, 0, 0, 0, 0, Optional.empty(), false)))
        .filter(reading -> reading.problem().isPresent());
  }

  private static Reading run(Commands commands, Command command, Function<String, Reading> parser) {
    CommandResult result;
    try {
      result = commands.run(command.withTimeout(LIMIT));
    } catch (StorageException e) {
      if (e.kind() != ErrorKind.OUTCOME_UNKNOWN) {
        throw e;
      }
      return Reading.broken("it does not answer", false);
    }
    if (result.succeeded()) {
      return parser.apply(result.stdout().strip());
    }
    String reason = result.summary().replaceFirst(".*: ", "");
    return Reading.broken(reason, !reason.contains("Permission denied"));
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
