package io.davit.cli;

import static io.davit.cli.Sections.some;

import io.davit.core.kubernetes.CutOver;
import io.davit.core.kubernetes.MigrationReport;
import io.davit.core.kubernetes.VolumePlan;
import io.davit.core.kubernetes.VolumePlan.Status;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A migration's report for people. */
record MigrationText(MigrationReport report, PrintWriter out) {
  /** Takes whether the plan was carried out. */
  void print(boolean acted) {
    printVolumes();
    printGrouped("Skipped or failed", VolumePlan::reasons);
    printGrouped("Notes", VolumePlan::notes);
    report.cutOver().ifPresent(this::printCutOver);
    if (!acted && report.hasPending()) {
      out.println("\nThis is a plan, and nothing has changed. --apply carries it out.");
    }
  }

  private void printVolumes() {
    Table table = new Table(List.of("VOLUME", "CLAIM", "CLASS", "SIZE", "POLICY", "STATUS"));
    List<VolumePlan> shown = new ArrayList<>(report.volumes());
    shown.removeIf(volume -> volume.status() == Status.ALREADY_MIGRATED);
    for (VolumePlan one : shown) {
      table.add(
          List.of(
              one.name(),
              one.claim().orElse(""),
              one.className().orElse(""),
              one.size(),
              one.reclaimPolicy(),
              one.status().toString()));
    }
    if (!shown.isEmpty()) {
      table.print(out);
    }
    StringJoiner counts =
        new StringJoiner(", ", "Volumes: ", "").setEmptyValue("No volume is concerned.");
    Stream.of(Status.values())
        .filter(status -> !report.volumes(status).isEmpty())
        .forEach(status -> counts.add(report.volumes(status).size() + " " + status));
    out.println(counts);
  }

  private void printGrouped(String heading, Function<VolumePlan, List<String>> remarks) {
    section(
        heading,
        Sections.byRemark(report.volumes(), VolumePlan::name, remarks).entrySet().stream()
            .map(group -> some(group.getValue()) + ":\n  " + group.getKey()));
  }

  private void printCutOver(CutOver check) {
    section(
        "Nodes that use these volumes and lack Davit's driver",
        check.nodesLackingDriver().entrySet().stream()
            .map(node -> node.getKey() + ": " + some(node.getValue())));
    section(
        "Workloads with an inline source, to edit once their replacements (-o yaml) are applied",
        check.inlineVolumes().stream().map(MigrationText::describe));
    section(
        "Classes to replace (-o yaml), or to serve with the controller's --take-over",
        check.classes().stream().map(MigrationText::describe));
    section(
        "Pods that hold an in-tree mount until they are replaced",
        check.mounts().stream()
            .map(mount -> mount.pod() + " on " + mount.node() + ": " + mount.volume()));
    section("Warnings", check.warnings().stream());
    out.println(
        "\nSafe for Kubernetes %s and later: %s"
            .formatted(check.removedIn(), check.isSafe() ? "yes" : "not yet"));
    check.blockers().forEach(blocker -> out.println("  " + blocker));
  }

  private static String describe(CutOver.InlineVolume inline) {
    String remedy =
        inline
            .problem()
            .map(problem -> "it has no replacement: " + problem)
            .orElse(
                "use persistentVolumeClaim: {claimName: %s}, bound to the volume %s"
                    .formatted(inline.claimName(), inline.volumeName()));
    return "%s, volume %s%s:\n  %s"
        .formatted(
            inline.workload(),
            inline.volume(),
            inline.holdsDatabase() ? " (Heketi's own database: do this one first)" : "",
            remedy);
  }

  private static String describe(CutOver.ClassChange change) {
    return change.name()
        + (change.isDefault() ? " (default)" : "")
        + change.notes().stream().map("\n  "::concat).collect(Collectors.joining());
  }

  private void section(String heading, Stream<String> entries) {
    Sections.print(out, heading, entries);
  }
}
