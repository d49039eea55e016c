package io.davit.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.davit.core.kubernetes.ClusterView;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.Channels;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "doctor",
    description = "Check this machine or a cluster, and say what is wrong.",
    footer = "%nIt mends nothing. Exit code 1: it found a problem, or could not look at something.")
final class DoctorCommand implements Callable<Integer> {
  private static final String REPORT = "doctor.txt";

  @ParentCommand private DavitCommand davit;

  @Option(
      names = "--bundle",
      paramLabel = "FILE",
      description = "Also write a zip file for a bug report, with no secret in it.")
  private @Nullable Path bundle;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table, json or yaml.")
  private Output output = Output.TABLE;

  @Mixin private ClusterOption cluster;
  @Mixin private ViewOptions options;
  @Mixin private HomeChecks homeChecks;

  /** A checkup, and the files of its bundle if one is wanted. */
  private record Result(Checkup checkup, Map<String, String> files) {}

  @Override
  public Integer call() throws IOException {
    options.check(cluster);
    try (ArchiveFile file = bundle == null ? null : new ArchiveFile("--bundle", bundle, true)) {
      Result result =
          cluster.isChosen()
              ? options.ask(davit, cluster, this::ofCluster)
              : homeChecks.ask(davit, this::ofHome);
      if (output == Output.TABLE) {
        davit.out().print(result.checkup().text());
        davit.out().flush();
      } else {
        output.print(result.checkup().json(), davit.out());
      }
      if (!cluster.isChosen()) {
        HomeChecks.noteIfClusterAtHand(davit);
      }
      if (file != null) {
        write(result.files(), file);
      }
      return result.checkup().isClean() ? 0 : 1;
    }
  }

  private Result ofHome(HomeChecks.Home home) {
    Checkup checkup = Checkup.of(home, homeChecks.hostProcess());
    if (bundle == null) {
      return new Result(checkup, Map.of());
    }
    String mounts = Checkup.textOf(out -> MountList.printTable(home.checks().mounts(false), out));
    return new Result(
        checkup, home.checks().bundle(Map.of(REPORT, checkup.text(), "mounts.txt", mounts)));
  }

  private Result ofCluster(ClusterView view) {
    Checkup checkup = Checkup.of(view.checks(), view.server());
    return new Result(
        checkup, bundle == null ? Map.of() : view.bundle(Map.of(REPORT, checkup.text())));
  }

  private void write(Map<String, String> files, ArchiveFile file) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ZipOutputStream zip = new ZipOutputStream(bytes)) {
      for (Map.Entry<String, String> entry : files.entrySet()) {
        zip.putNextEntry(new ZipEntry("davit-bundle/" + entry.getKey()));
        zip.write(entry.getValue().getBytes(UTF_8));
      }
    }
    bytes.writeTo(Channels.newOutputStream(file.channel()));
    file.finish();
    davit
        .err()
        .println(
            "davit: wrote %s, a zip of %d files%s. Secrets are masked; names and addresses are not"
                .formatted(
                    bundle,
                    files.size(),
                    files.containsKey("missing.txt") ? " (missing.txt says what it lacks)" : ""));
  }
}
