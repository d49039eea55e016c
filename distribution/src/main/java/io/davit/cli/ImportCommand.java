package io.davit.cli;

import io.davit.api.ErrorKind;
import io.davit.api.ObjectRef;
import io.davit.api.Sizes;
import io.davit.core.claims.ImportOptions;
import io.davit.core.claims.InputException;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "import",
    description = "Fill an empty claim from a tar archive, or a raw volume from its bytes.")
final class ImportCommand implements Runnable {
  @ParentCommand private DavitCommand davit;
  @Mixin private NamespaceOption namespace;
  @Mixin private ClusterOption cluster;
  @Mixin private ClusterClaimOptions inCluster;

  @Parameters(index = "0", paramLabel = "CLAIM", description = "NAME or NAMESPACE/NAME.")
  private String name;

  @Option(
      names = {"-f", "--filename"},
      paramLabel = "FILE",
      description = "Read this file; default: standard input.")
  private @Nullable Path file;

  @Option(
      names = "--restart",
      description =
          "If the last import did not finish, erase the volume first. In a cluster it says how to confirm that.")
  private boolean restart;

  @Option(
      names = "--raw-size",
      paramLabel = "SIZE",
      description = "The length of a raw stream; default: the volume's size.")
  private @Nullable String rawSize;

  @Override
  public void run() {
    ObjectRef claim = namespace.ref(name);
    inCluster.refuseWithout(cluster);
    ImportOptions plain = ImportOptions.defaults().withRestart(restart);
    String size = rawSize;
    ImportOptions options =
        size == null
            ? plain
            : DavitCommand.checked(() -> plain.withRawSizeBytes(Sizes.parse(size)));
    try (FileInputStream in = open();
        Streaming streaming = new Streaming();
        Progress progress = new Progress(davit, "importing into " + claim)) {
      progress.follow(streaming::amount);
      new ClaimAccess(davit, cluster, progress, inCluster::applyTo)
          .archives(
              archives -> archives.importInto(claim, streaming.from(in.getChannel()), options));
      progress.changed("claim " + claim + " imported: " + streaming.amount());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private FileInputStream open() {
    if (file == null || file.toString().equals("-")) {
      Streaming.refuseTerminal(0, "an archive is not read from a terminal: use -f FILE or a pipe");
      return new FileInputStream(FileDescriptor.in);
    }
    try {
      return new FileInputStream(file.toFile());
    } catch (FileNotFoundException e) {
      throw new InputException(ErrorKind.INVALID, "-f: cannot read " + e.getMessage());
    }
  }
}
