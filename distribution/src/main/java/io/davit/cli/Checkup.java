package io.davit.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.Davit;
import io.davit.core.Problem;
import io.davit.core.kubernetes.ClusterView;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;

/** What {@code doctor} has found, in the forms in which it is printed. */
record Checkup(boolean isClean, String text, ObjectNode json) {
  private static final Set<Problem.Kind> ABOUT_A_PLUGINS_NEEDS =
      EnumSet.of(Problem.Kind.MISSING_PROGRAM, Problem.Kind.PLUGIN_UNHEALTHY);

  /** What only a plugin that nothing uses would need is a note, and no problem. */
  static Checkup of(HomeChecks.Home home, Optional<Long> hostProcess) {
    Set<String> used = home.checks().pluginsInUse();
    // An agent's home knows only what is mounted, and a pod may be waiting for this very plugin.
    String unused =
        home.hasCatalog()
            ? "nothing here uses that plugin"
            : "no volume of that plugin is mounted here; a pod that needs one would not start";
    List<String> problems = new ArrayList<>();
    List<String> notes = new ArrayList<>();
    for (Problem problem : home.checks().problems()) {
      if (ABOUT_A_PLUGINS_NEEDS.contains(problem.kind()) && !used.contains(problem.subject())) {
        notes.add(problem.message().replaceFirst("\\.$", "") + " (" + unused + ")");
      } else if (problem.kind() == Problem.Kind.NOT_PRIVILEGED
          && Set.of("local").containsAll(used)) {
        notes.add(problem.message());
      } else {
        problems.add(problem.message());
      }
    }
    Davit runtime = home.runtime();
    String lookedAt =
        "%s and %s on %s, and %s %s"
            .formatted(
                count(runtime.plugins().size(), "plugin"),
                count(
                    runtime.node().staged().stream().mapToInt(one -> one.targets().size()).sum(),
                    "mount"),
                hostProcess.map(id -> "the host of process " + id).orElse("this machine"),
                home.hasCatalog() ? "the catalog in" : "the home",
                runtime.home());
    StringBuilder text = new StringBuilder();
    notes.forEach(note -> text.append("note: ").append(note).append('\n'));
    problems.forEach(problem -> text.append(problem).append('\n'));
    text.append(verdict(problems.size())).append("; looked at ").append(lookedAt).append('\n');
    ObjectNode json = Json.object().put("clean", problems.isEmpty()).put("lookedAt", lookedAt);
    json.set("problems", Json.array(problems));
    json.set("notes", Json.array(notes));
    return new Checkup(problems.isEmpty(), text.toString(), json);
  }

  static Checkup of(List<ClusterView.Check> checks, String server) {
    Table table = new Table(List.of("CHECK", "RESULT", "DETAIL"));
    ArrayNode parts = Json.array(List.of());
    for (ClusterView.Check check : checks) {
      check.problems().forEach(text -> table.add(List.of(check.name(), "problem", text)));
      check.gaps().forEach(text -> table.add(List.of(check.name(), "unknown", text)));
      if (check.problems().isEmpty() && check.gaps().isEmpty()) {
        table.add(List.of(check.name(), "ok", check.lookedAt()));
      }
      ObjectNode part =
          parts.addObject().put("name", check.name()).put("lookedAt", check.lookedAt());
      part.set("problems", Json.array(check.problems()));
      part.set("unknown", Json.array(check.gaps()));
    }
    int problems = checks.stream().mapToInt(check -> check.problems().size()).sum();
    long incomplete = checks.stream().filter(check -> !check.gaps().isEmpty()).count();
    boolean clean = problems == 0 && incomplete == 0;
    List<String> summary = new ArrayList<>();
    if (clean || problems > 0) {
      summary.add(verdict(problems));
    }
    if (incomplete > 0) {
      summary.add(count(incomplete, "check") + " could not be completed");
    }
    String text =
        textOf(table::print)
            + String.join(", and ", summary)
            + " in the cluster at "
            + server
            + "\n";
    return new Checkup(
        clean, text, Json.object().put("clean", clean).put("server", server).set("checks", parts));
  }

  static String textOf(Consumer<PrintWriter> print) {
    StringWriter text = new StringWriter();
    print.accept(new PrintWriter(text));
    return text.toString();
  }

  private static String verdict(int problems) {
    return (problems == 0 ? "no problems" : count(problems, "problem")) + " found";
  }

  private static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
