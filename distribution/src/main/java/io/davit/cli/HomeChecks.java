package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.host.Commands;
import io.davit.core.Davit;
import io.davit.core.DavitBuilder;
import io.davit.core.claims.Claims;
import io.davit.core.claims.Diagnostics;
import io.davit.core.claims.InputException;
import io.davit.csi.HostCommands;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Opens a home for the commands that only look, also from a container that serves its host. */
final class HomeChecks {
  private static final String VARIABLE = "DAVIT_HOST_PROCESS";

  @Option(
      names = "--host-process",
      paramLabel = "PID",
      description = "In a container: look at the host, which has this process (" + VARIABLE + ").")
  private @Nullable Long process;

  /** What there is to look at. */
  record Home(Davit runtime, Diagnostics checks, boolean hasCatalog) {}

  Optional<Long> hostProcess() {
    return Optional.ofNullable(process)
        .or(() -> DavitCommand.variable(VARIABLE).map(HomeChecks::parse));
  }

  private static long parse(String text) {
    if (!text.matches("\\d{1,9}")) {
      throw new InputException(ErrorKind.INVALID, VARIABLE + " is not a process id: " + text);
    }
    return Long.parseLong(text);
  }

  <T> T ask(DavitCommand davit, Function<Home, T> question) {
    DavitBuilder builder = davit.builder();
    Optional<Long> host = hostProcess();
    host.ifPresent(
        id -> DavitCommand.checked(() -> builder.decorate(Commands.class, HostCommands.of(id))));
    if (isAgentsHome(davit)) {
      try (Davit runtime = builder.build()) {
        return question.apply(new Home(runtime, Diagnostics.of(runtime), false));
      }
    }
    try (Progress progress = new Progress(davit, "checking");
        Claims claims = progress.open(builder)) {
      return question.apply(new Home(claims.runtime(), claims.diagnostics(), true));
    }
  }

  /** Like {@link #ask}, for a question that only a catalog can answer. */
  <T> T askCatalog(DavitCommand davit, Function<Diagnostics, T> question) {
    requireCatalog(davit);
    return ask(davit, home -> question.apply(home.checks()));
  }

  void requireCatalog(DavitCommand davit) {
    if (isAgentsHome(davit)) {
      throw new InputException(
          ErrorKind.INVALID,
          davit.builder().home() + " has no catalog: add --cluster to look at the cluster");
    }
  }

  /** An agent's home has volumes and no catalog, which elsewhere means that one was lost. */
  private boolean isAgentsHome(DavitCommand davit) {
    return hostProcess().isPresent()
        && Files.notExists(davit.builder().home().resolve("catalog.db"));
  }

  /** Keeps an answer about a home from being taken for one about the cluster at hand. */
  static void noteIfClusterAtHand(DavitCommand davit) {
    if (Stream.of("KUBECONFIG", "KUBERNETES_SERVICE_HOST")
            .anyMatch(name -> DavitCommand.variable(name).isPresent())
        || DavitCommand.variable("HOME")
            .filter(home -> Files.exists(Path.of(home, ".kube/config")))
            .isPresent()) {
      davit
          .err()
          .println(
              "davit: note: this is about the home "
                  + davit.builder().home()
                  + ", and not about a cluster; add --cluster for that");
    }
  }
}
