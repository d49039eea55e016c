package io.davit.cli;

import static java.util.stream.Collectors.joining;

import io.davit.api.Sizes;
import io.davit.core.moves.MovePlan;
import io.davit.core.moves.MovePlan.Status;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * The plan of a move for people.
 *
 * @param command what the user typed, without {@code --apply}
 * @param selecting the same, with only what {@code --finish} takes
 */
record MoveText(PrintWriter out, String command, String selecting) {
  static List<MovePlan> with(List<MovePlan> plans, Status status) {
    return plans.stream().filter(plan -> plan.status() == status).toList();
  }

  /** Returns a class with its node, as one word of a table. */
  static String place(String className, Optional<String> node) {
    return className + node.map(name -> "@" + name).orElse("");
  }

  static boolean isPending(MovePlan plan) {
    return plan.status() != Status.MOVED && plan.status() != Status.NOT_NEEDED;
  }

  /** Returns a note on one line, after the claims that it is about unless that is all of them. */
  static String withClaims(List<MovePlan> plans, String note) {
    List<String> names =
        plans.stream().filter(plan -> plan.notes().contains(note)).map(MoveText::name).toList();
    return Sections.printable(
        names.size() == plans.size() ? note : Sections.some(names) + ": " + note);
  }

  /** Prints the findings, and the next command. */
  void printPlan(List<MovePlan> plans) {
    if (plans.isEmpty()) {
      return;
    }
    printFindings(plans);
    if (!with(plans, Status.BLOCKED).isEmpty()) {
      out.println("\nNothing has changed, and --apply starts nothing while a claim is blocked.");
    } else if (plans.stream().anyMatch(MoveText::isPending)) {
      out.println("\nThis is a plan, and nothing has changed. To carry it out:");
      out.println("  " + command + " --apply");
    } else if (with(plans, Status.MOVED).isEmpty()) {
      out.println("\nThere is nothing to move.");
    } else {
      printEndings();
    }
  }

  void printFindings(List<MovePlan> plans) {
    printTable(plans);
    List<MovePlan> pending = plans.stream().filter(MoveText::isPending).toList();
    if (plans.size() > 1) {
      out.println(summary(plans, pending));
    }
    printGrouped("Copy", pending, plan -> plan.method().stream().toList());
    Sections.print(
        out,
        "Must stop for the last pass",
        pending.stream()
            .filter(plan -> !plan.users().isEmpty())
            .map(
                plan ->
                    (plans.size() == 1 ? "" : name(plan) + ": ") + Sections.some(plan.users())));
    printGrouped("Lost", pending, MoveText::losses);
    printGrouped("Notes", plans, MovePlan::notes);
    printGrouped("Blocked", plans, MovePlan::reasons);
  }

  void printEndings() {
    out.println("\nThe old data is kept. Once the application works, give it up:");
    out.println("  " + selecting + " --finish");
    out.println("Or go back to it:");
    out.println("  " + selecting + " --rollback");
  }

  private void printTable(List<MovePlan> plans) {
    Table table = new Table(List.of("CLAIM", "FROM", "TO", "DATA", "SIZE", "FITS", "STATUS"));
    for (MovePlan plan : plans) {
      table.add(
          List.of(
              name(plan),
              place(plan.fromClass().orElse(""), plan.fromNode()),
              place(plan.toClass().orElse(""), plan.toNode()),
              plan.usedBytes().stream().mapToObj(Amounts::bytes).collect(joining()),
              plan.sizeBytes().stream().mapToObj(Sizes::format).collect(joining()),
              fits(plan),
              plan.status().toString()));
    }
    table.print(out);
  }

  private static String fits(MovePlan plan) {
    if (!isPending(plan) || plan.sizeBytes().isEmpty()) {
      return "";
    }
    if (plan.usedBytes().isEmpty()) {
      return "unknown";
    }
    return plan.usedBytes().getAsLong() <= plan.sizeBytes().getAsLong() ? "yes" : "no";
  }

  private static String summary(List<MovePlan> plans, List<MovePlan> pending) {
    StringJoiner counts = new StringJoiner(", ", "Claims: ", "");
    Stream.of(Status.values())
        .filter(status -> !with(plans, status).isEmpty())
        .forEach(status -> counts.add(with(plans, status).size() + " " + status));
    long bytes = pending.stream().flatMapToLong(plan -> plan.usedBytes().stream()).sum();
    boolean isWhole = pending.stream().allMatch(plan -> plan.usedBytes().isPresent());
    return counts
        + (bytes == 0
            ? ""
            : "; " + (isWhole ? "" : "at least ") + Amounts.bytes(bytes) + " to copy");
  }

  private static List<String> losses(MovePlan plan) {
    String lost =
        Stream.concat(
                plan.lostFeatures().stream().sorted().map(String::valueOf),
                plan.lostAccessModes().stream().sorted().map(String::valueOf))
            .collect(joining(", "));
    if (!lost.isEmpty()) {
      return List.of(lost);
    }
    return plan.method().isPresent() ? List.of("nothing that is known beforehand") : List.of();
  }

  /** A remark that all share needs no names. */
  private void printGrouped(
      String heading, List<MovePlan> plans, Function<MovePlan, List<String>> remarks) {
    Sections.print(
        out,
        heading,
        Sections.byRemark(plans, MoveText::name, remarks).entrySet().stream()
            .map(
                group ->
                    group.getValue().size() == plans.size()
                        ? group.getKey()
                        : Sections.some(group.getValue()) + ":\n  " + group.getKey()));
  }

  private static String name(MovePlan plan) {
    return plan.claim().toString();
  }
}
