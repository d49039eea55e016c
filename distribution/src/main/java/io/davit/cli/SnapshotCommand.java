package io.davit.cli;

import io.davit.api.ObjectRef;
import io.davit.core.claims.ClaimSnapshots;
import io.davit.core.claims.SnapshotInfo;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "snapshot",
    description = "Keep a claim's content as it is now.",
    footer = "%nRepeating it with the same NAME takes no new snapshot.")
final class SnapshotCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;
  @Mixin private ClusterOption cluster;

  @Parameters(index = "0", paramLabel = "CLAIM", description = "NAME or NAMESPACE/NAME.")
  private String claimName;

  @Parameters(
      index = "1",
      arity = "0..1",
      paramLabel = "NAME",
      description = "Default: the claim's name and the time in UTC.")
  private @Nullable String name;

  @Option(
      names = "--class",
      paramLabel = "CLASS",
      description = "A snapshot class. Default: the plugin's default one, if any.")
  private @Nullable String className;

  @Mixin private OutputOption output;

  @Override
  public void run() {
    ObjectRef claim = namespace.ref(claimName);
    Optional<String> own =
        Optional.ofNullable(name).map(text -> NamespaceOption.beside(claim, text));
    SnapshotInfo snapshot;
    try (Progress progress = new Progress(davit, "taking a snapshot of " + claim, output.form())) {
      snapshot =
          new ClaimAccess(davit, cluster, progress)
              .snapshots(
                  all -> {
                    ClaimSnapshots chosen = className == null ? all : all.withClass(className);
                    return own.isPresent() ? chosen.take(claim, own.get()) : chosen.take(claim);
                  });
    }
    if (output.form() != Output.TABLE) {
      output.form().print(Json.parse(snapshot.manifest()), davit.out());
    }
  }
}
