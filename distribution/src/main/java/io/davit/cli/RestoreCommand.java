package io.davit.cli;

import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimInfo;
import io.davit.core.claims.Claims;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "restore",
    description = "Put a claim that is not mounted back to one of its snapshots.",
    footer = {
      "%nWhat was written since is lost, unless the reclaim policy is Retain.",
      "To keep it, first run: davit snapshot CLAIM",
      "To leave the claim alone, run: davit create NAME --from-snapshot SNAPSHOT"
    })
final class RestoreCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;

  @Parameters(index = "0", paramLabel = "CLAIM", description = "NAME or NAMESPACE/NAME.")
  private String claimName;

  @Parameters(index = "1", paramLabel = "SNAPSHOT", description = "In the claim's namespace.")
  private String snapshotName;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "json or yaml, to print the claim's object.")
  private Output output = Output.TABLE;

  @Override
  public void run() {
    ObjectRef ref = namespace.ref(claimName);
    String snapshot = NamespaceOption.beside(ref, snapshotName);
    ClaimInfo claim;
    try (Progress progress = new Progress(davit, "restoring " + ref, output);
        Claims claims = progress.open(davit.builder())) {
      claim = claims.snapshots().restore(ref, snapshot);
    }
    if (output != Output.TABLE) {
      output.print(ClaimUsage.measured(davit, claim), davit.out());
    }
  }
}
