package io.davit.cli;

import io.davit.api.ObjectRef;
import io.davit.core.kubernetes.ClusterView;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "explain",
    description = "Follow a claim from provisioning to its mounts, and say which step fails.")
final class ExplainCommand implements Callable<Integer> {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;

  @Parameters(index = "0", paramLabel = "CLAIM", description = "NAME or NAMESPACE/NAME.")
  private String name;

  @Mixin private ClusterOption cluster;
  @Mixin private ViewOptions options;
  @Mixin private HomeChecks homeChecks;

  @Override
  public Integer call() {
    options.check(cluster);
    ObjectRef claim = namespace.ref(name);
    if (cluster.isChosen()) {
      ClusterView.Survey<String> lines = options.ask(davit, cluster, view -> view.explain(claim));
      lines.items().stream().map(Table::printable).forEach(davit.out()::println);
      return ViewOptions.report(davit, lines.gaps());
    }
    HomeChecks.noteIfClusterAtHand(davit);
    homeChecks
        .askCatalog(davit, checks -> checks.explain(claim))
        .lines()
        .forEach(davit.out()::println);
    return 0;
  }
}
