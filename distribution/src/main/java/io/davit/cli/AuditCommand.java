package io.davit.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.claims.AuditReport;
import io.davit.core.claims.Diagnostics;
import io.davit.core.claims.Finding;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "audit",
    description = "Find volumes and snapshots that nothing refers to, or that are missing.",
    footer =
        "%nIt changes nothing. Exit code 1: something is missing, duplicate, unreferenced or unreachable.")
final class AuditCommand implements Callable<Integer> {
  @ParentCommand private DavitCommand davit;

  @Mixin private ClusterOption cluster;

  @Mixin private ViewOptions options;
  @Mixin private HomeChecks homeChecks;

  @Option(
      names = {"-o", "--output"},
      paramLabel = "FORMAT",
      description = "table, json or yaml.")
  private Output output = Output.TABLE;

  private record Audited(String records, AuditReport report) {}

  @Override
  public Integer call() {
    options.check(cluster);
    Audited audited =
        cluster.isChosen()
            ? cluster.ask(
                davit,
                (connected, runtime) ->
                    new Audited(
                        "the cluster at " + connected.server(),
                        options.applyTo(connected).audit(runtime)))
            : new Audited(
                "the catalog in " + davit.builder().home(),
                homeChecks.askCatalog(davit, Diagnostics::audit));
    AuditReport result = audited.report();
    if (output == Output.TABLE) {
      printTable(result);
    } else {
      output.print(
          json(result)
              .put("audited", audited.records())
              .set("searched", Json.array(result.searched())),
          davit.out());
    }
    davit
        .err()
        .println(
            "davit: compared %s with %s"
                .formatted(
                    audited.records(),
                    result.searched().isEmpty()
                        ? "no back end's list"
                        : String.join(", ", result.searched())));
    if (!cluster.isChosen()) {
      HomeChecks.noteIfClusterAtHand(davit);
    }
    return result.isClean() ? 0 : 1;
  }

  private void printTable(AuditReport result) {
    Table table = new Table(List.of("FINDING", "PLUGIN", "NAME", "HANDLE", "DETAIL"));
    Map<Finding.Verdict, Integer> counts = new EnumMap<>(Finding.Verdict.class);
    for (Finding one : result.findings()) {
      table.add(
          List.of(
              one.verdict().toString(),
              one.pluginId().orElse(""),
              one.name(),
              one.handle().orElse(""),
              one.detail()));
      counts.merge(one.verdict(), 1, Integer::sum);
    }
    if (!counts.isEmpty()) {
      table.print(davit.out());
    }
    StringJoiner summary = new StringJoiner(", ").add(result.confirmed() + " confirmed");
    int snapshots = result.confirmedSnapshots();
    if (snapshots > 0) {
      summary.add(snapshots + (snapshots == 1 ? " snapshot" : " snapshots") + " confirmed");
    }
    counts.forEach((verdict, count) -> summary.add(count + " " + verdict));
    davit.out().println((result.isClean() ? "clean: " : "not clean: ") + summary);
  }

  private static ObjectNode json(AuditReport result) {
    ObjectNode json =
        Json.object()
            .put("clean", result.isClean())
            .put("confirmed", result.confirmed())
            .put("confirmedSnapshots", result.confirmedSnapshots());
    ArrayNode findings = json.putArray("findings");
    for (Finding one : result.findings()) {
      findings
          .addObject()
          .put("finding", one.verdict().toString())
          .put("plugin", one.pluginId().orElse(""))
          .put("name", one.name())
          .put("handle", one.handle().orElse(""))
          .put("detail", one.detail())
          .put("snapshot", one.isAboutSnapshots());
    }
    return json;
  }
}
