package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.StorageException;
import io.davit.core.claims.InputException;
import io.davit.core.kubernetes.KubernetesCluster;
import java.util.List;
import java.util.Set;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** How {@code kubectl davit} differs from {@code davit}. It never works on this machine's home. */
final class KubectlPlugin {
  private static final String NAME = "kubectl davit";

  /** The commands that have no {@code --cluster}, and no use for a home either. */
  private static final Set<String> WITHOUT_HOME =
      Set.of("migrate", "validate", "plugins", "completion", "uninstall-check");

  private KubectlPlugin() {}

  static boolean isRunning() {
    return DavitCommand.variable("DAVIT_AS_KUBECTL").isPresent();
  }

  /** Gives the parsed command its cluster, and the context's namespace if it names none. */
  static void prepare(ParseResult parsed) {
    List<CommandLine> path = parsed.asCommandLineList();
    if (!isRunning()) {
      return;
    }
    path.get(0).setCommandName(NAME);
    if (path.size() < 2) {
      return;
    }
    String name = path.get(1).getCommandName();
    if (path.stream().anyMatch(CommandLine::isUsageHelpRequested) || WITHOUT_HOME.contains(name)) {
      return;
    }
    CommandLine line = path.get(path.size() - 1);
    try {
      choose(line.getCommandSpec(), name);
    } catch (StorageException e) {
      throw new CommandLine.ExecutionException(line, e.getMessage(), e);
    }
  }

  private static void choose(CommandSpec command, String name) {
    ClusterOption cluster =
        command.mixins().values().stream()
            .map(CommandSpec::userObject)
            .filter(ClusterOption.class::isInstance)
            .map(ClusterOption.class::cast)
            .findAny()
            .orElseThrow(
                () ->
                    new InputException(
                        ErrorKind.INVALID,
                        "%s works on one machine and not on a cluster; use kubectl itself"
                            .formatted(name)));
    cluster.choose();
    OptionSpec namespace = command.findOption("--namespace");
    if (namespace != null && !new GivenOptions(command).has("--namespace")) {
      try (KubernetesCluster connected = cluster.connect()) {
        namespace.setValue(connected.namespace());
      }
    }
  }
}
