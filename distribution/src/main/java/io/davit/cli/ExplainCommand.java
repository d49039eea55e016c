package io.davit.cli;

import io.davit.api.ObjectRef;
import io.davit.core.claims.Claims;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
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

  @Option(
      names = "--kubeconfig",
      paramLabel = "FILE",
      description = "Look in this cluster, not in the catalog.")
  private @Nullable Path kubeconfig;

  @Override
  public void run() {
    ObjectRef claim = namespace.ref(name);
    if (kubeconfig != null) {
      ClusterExplanation.of(davit, kubeconfig, claim).forEach(davit.out()::println);
      return;
    }
    try (Claims claims = Claims.open(davit.builder())) {
      claims.explain(claim).forEach(davit.out()::println);
    }
  }
}
