package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.core.claims.InputException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "export",
    description = "Write a claim's files as a tar archive, or a raw volume's bytes.")
final class ExportCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;
  @Mixin private ClusterOption cluster;
  @Mixin private ClusterClaimOptions inCluster;

  @Parameters(index = "0", paramLabel = "CLAIM", description = "NAME or NAMESPACE/NAME.")
  private String name;

  @Option(
      names = "--snapshot",
      paramLabel = "NAME",
      description = "Export this snapshot of the claim, which is one point in time.")
  private @Nullable String snapshot;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FILE",
      description = "Write to a new file; default: standard output.")
  private @Nullable Path file;

  @Option(names = "--force", description = "Replace FILE, once the export is whole.")
  private boolean force;

  @Override
  public void run() {
    ObjectRef claim = namespace.ref(name);
    inCluster.refuseWithout(cluster);
    Path wanted = file;
    if (wanted != null
        && Arrays.stream(Output.values())
            .map(Output::toString)
            .anyMatch(wanted.toString()::equals)) {
      throw new InputException(
          ErrorKind.INVALID,
          "here -o names a file, not a format; for a file of that name, write ./" + wanted);
    }
    try (Streaming streaming = new Streaming()) {
      if (wanted == null || wanted.toString().equals("-")) {
        Streaming.refuseTerminal(
            1, "an archive is not written to a terminal: use -o FILE or a pipe");
        export(
            claim, streaming, streaming.to(new FileOutputStream(FileDescriptor.out).getChannel()));
        return;
      }
      try (ArchiveFile archive = new ArchiveFile(wanted, force)) {
        export(claim, streaming, streaming.to(archive.channel()));
        archive.finish();
      } catch (IOException e) {
        throw ErrorKind.FAILED.error("cannot write %s: %s", wanted, e).withCause(e);
      }
      davit.err().printf("claim %s exported to %s: %s%n", claim, wanted, streaming.amount());
    }
  }

  private void export(ObjectRef claim, Streaming streaming, OutputStream out) {
    // As for JSON, every line goes to standard error.
    try (Progress progress = new Progress(davit, "exporting " + claim, Output.JSON)) {
      progress.follow(streaming::amount);
      new ClaimAccess(davit, cluster, progress, inCluster::applyTo)
          .archives(
              archives -> {
                if (snapshot == null) {
                  archives.exportClaim(claim, out);
                } else {
                  archives.exportSnapshot(claim, snapshot, out);
                }
              });
    }
  }
}
