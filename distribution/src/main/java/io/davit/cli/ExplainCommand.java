package io.davit.cli;

import io.davit.api.ObjectRef;
import io.davit.core.claims.Claims;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "explain",
    description = "Say why a claim is Pending, and name its origin and snapshots.")
final class ExplainCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;

  @Parameters(index = "0", paramLabel = "CLAIM", description = "NAME or NAMESPACE/NAME.")
  private String name;

  @Mixin private ClusterOption cluster;

  @Override
  public void run() {
    ObjectRef claim = namespace.ref(name);
    if (cluster.isChosen()) {
      cluster
          .ask(davit, (connected, runtime) -> connected.explain(runtime, claim))
          .lines()
          .forEach(davit.out()::println);
      return;
    }
    try (Claims claims = Claims.open(davit.builder())) {
      claims.explain(claim).forEach(davit.out()::println);
    }
  }
}
