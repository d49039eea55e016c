package io.davit.cli;

import io.davit.core.claims.Claims;
import io.davit.core.moves.MoveInfo;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(
    name = "doctor",
    description = "Find missing programs and privileges, broken mounts and unfinished work.",
    footer = "%nIn a cluster it finds only open moves.")
final class DoctorCommand implements Callable<Integer> {
  @ParentCommand private DavitCommand davit;
  @Spec private CommandSpec spec;
  @Mixin private ClusterOption cluster;

  @Option(
      names = "--davit-namespace",
      paramLabel = "NAME",
      description = "Where a cluster keeps the moves' journals; default: davit-system.")
  private @Nullable String ownNamespace;

  @Override
  public Integer call() {
    if (cluster.isChosen()) {
      return ofCluster();
    }
    new GivenOptions(spec).refuse(List.of("--davit-namespace"), ClusterOption.NOT_CHOSEN);
    try (Progress progress = new Progress(davit, "checking");
        Claims claims = progress.open(davit.builder())) {
      List<String> findings = claims.diagnose();
      findings.forEach(progress::changed);
      if (findings.isEmpty()) {
        progress.changed("no problems found");
      }
      return findings.isEmpty() ? 0 : 1;
    }
  }

  /** A cluster's other troubles are events, and its nodes' are in their agents' readiness. */
  private int ofCluster() {
    List<MoveInfo> moves =
        cluster.ask(davit, (connected, runtime) -> MoveList.read(connected, runtime, ownNamespace));
    moves.forEach(move -> davit.out().println(move.describe()));
    if (moves.isEmpty()) {
      davit.out().println("no move is open; doctor looks at nothing else in a cluster");
    }
    return moves.isEmpty() ? 0 : 1;
  }
}
