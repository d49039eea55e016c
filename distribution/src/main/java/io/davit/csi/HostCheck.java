package io.davit.csi;

import io.davit.api.StorageException;
import io.davit.api.host.Commands;
import java.util.List;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds out whether the host can mount anything at all, and logs each change of that. */
final class HostCheck {
  private static final Logger LOG = LoggerFactory.getLogger(HostCheck.class);

  /** What every plugin needs. A host that lacks one plugin's helper still serves the others. */
  private static final List<String> PROGRAMS = List.of("mount", "umount", "stat");

  private final Commands host;
  private volatile Optional<String> problem = Optional.empty();

  HostCheck(Commands host) {
    this.host = host;
  }

  /** Returns what the last {@link #run} found wrong. */
  Optional<String> problem() {
    return problem;
  }

  void run() {
    Optional<String> before = problem;
    Optional<String> now = findProblem();
    if (!now.equals(before)) {
      now.ifPresentOrElse(
          cause -> LOG.error("not ready, since no volume can be mounted here: {}", cause),
          () -> LOG.info("the host can mount volumes now"));
    }
    problem = now;
  }

  private Optional<String> findProblem() {
    try {
      List<String> missing = PROGRAMS.stream().filter(program -> !host.has(program)).toList();
      return missing.isEmpty()
          ? Optional.empty()
          : Optional.of(
              "the host lacks "
                  + String.join(", ", missing)
                  + ": install util-linux and coreutils");
    } catch (StorageException e) {
      return Optional.of(e.getMessage());
    }
  }
}
