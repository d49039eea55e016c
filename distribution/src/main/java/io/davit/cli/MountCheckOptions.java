package io.davit.cli;

import java.time.Duration;
import java.util.Optional;
import picocli.CommandLine.Option;

/** How a command that serves CSI looks after its mounts. */
final class MountCheckOptions {
  @Option(
      names = "--check-interval",
      paramLabel = "TIME",
      description = "The pause between checks of the mounts; default: 5s.")
  private Duration interval = Duration.ofSeconds(5);

  @Option(names = "--no-checks", description = "Neither check nor repair mounts unasked.")
  private boolean off;

  Optional<Duration> interval() {
    return off ? Optional.empty() : Optional.of(interval);
  }
}
