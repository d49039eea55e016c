package io.davit.cli;

import io.davit.core.kubernetes.ClusterView;
import io.davit.core.kubernetes.KubernetesCluster;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Spec;

/** The options of the commands that look at a cluster, besides {@link ClusterOption}. */
final class ViewOptions {
  static final String VARIABLE = "DAVIT_NAMESPACE";

  @Spec(Spec.Target.MIXEE)
  private CommandSpec command;

  @Option(
      names = "--davit-namespace",
      paramLabel = "NAME",
      description = "The namespace of Davit's controller (" + VARIABLE + "); default: looked up.")
  private @Nullable String given;

  /** Refuses an option that belongs to the other of a cluster and a home. */
  void check(ClusterOption cluster) {
    GivenOptions options = new GivenOptions(command);
    if (cluster.isChosen()) {
      options.refuse(List.of("--host-process"), "applies only to a home, not to a cluster");
    } else {
      options.refuse(List.of("--davit-namespace"), ClusterOption.NOT_CHOSEN);
    }
  }

  /** Returns the namespace that the option or else the variable names. */
  static Optional<String> namespace(@Nullable String option) {
    return Optional.ofNullable(option).or(() -> DavitCommand.variable(VARIABLE));
  }

  /** Returns the cluster with that namespace, if there is one. */
  static KubernetesCluster inNamespace(KubernetesCluster cluster, @Nullable String option) {
    return namespace(option)
        .map(name -> DavitCommand.checked(() -> cluster.withDavitNamespace(name)))
        .orElse(cluster);
  }

  KubernetesCluster applyTo(KubernetesCluster cluster) {
    return inNamespace(cluster, given);
  }

  <T> T ask(DavitCommand davit, ClusterOption cluster, Function<ClusterView, T> question) {
    return cluster.ask(
        davit,
        (connected, runtime) -> {
          try (ClusterView view = applyTo(connected).view(runtime)) {
            return question.apply(view);
          }
        });
  }

  /** Names what could not be seen, and returns the exit code. */
  static int report(DavitCommand davit, List<String> gaps) {
    gaps.forEach(gap -> davit.err().println("davit: " + gap));
    return gaps.isEmpty() ? 0 : 1;
  }
}
