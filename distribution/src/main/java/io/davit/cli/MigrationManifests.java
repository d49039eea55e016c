package io.davit.cli;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.davit.core.kubernetes.CutOver;
import io.davit.core.kubernetes.MigrationReport;
import io.davit.core.kubernetes.VolumePlan;
import java.io.PrintWriter;
import java.util.function.Consumer;

/** A migration's report for programs: the whole as JSON, and its replacements as manifests. */
final class MigrationManifests {
  private MigrationManifests() {}

  static ObjectNode json(MigrationReport report) {
    ObjectNode json = Json.object();
    ArrayNode volumes = json.putArray("volumes");
    for (VolumePlan volume : report.volumes()) {
      ObjectNode entry =
          volumes
              .addObject()
              .put("name", volume.name())
              .put("claim", volume.claim().orElse(""))
              .put("class", volume.className().orElse(""))
              .put("size", volume.size())
              .put("reclaimPolicy", volume.reclaimPolicy())
              .put("status", volume.status().toString());
      entry.set("reasons", Json.array(volume.reasons()));
      entry.set("notes", Json.array(volume.notes()));
    }
    report.cutOver().ifPresent(check -> json.set("cutOver", json(check)));
    return json;
  }

  private static ObjectNode json(CutOver check) {
    ObjectNode json = Json.object().put("safe", check.isSafe());
    json.set("blockers", Json.array(check.blockers()));
    json.set("warnings", Json.array(check.warnings()));
    ArrayNode nodes = json.putArray("nodesLackingDriver");
    check
        .nodesLackingDriver()
        .forEach(
            (node, volumes) ->
                nodes.addObject().put("node", node).set("volumes", Json.array(volumes)));
    ArrayNode inline = json.putArray("inlineVolumes");
    for (CutOver.InlineVolume one : check.inlineVolumes()) {
      ObjectNode entry =
          inline
              .addObject()
              .put("workload", one.workload())
              .put("volume", one.volume())
              .put("heketiDatabase", one.holdsDatabase());
      one.problem()
          .ifPresentOrElse(
              problem -> entry.put("problem", problem),
              () -> entry.put("newVolume", one.volumeName()).put("newClaim", one.claimName()));
    }
    ArrayNode classes = json.putArray("classes");
    for (CutOver.ClassChange one : check.classes()) {
      classes
          .addObject()
          .put("name", one.name())
          .put("default", one.isDefault())
          .set("notes", Json.array(one.notes()));
    }
    ArrayNode mounts = json.putArray("inTreeMounts");
    for (CutOver.InTreeMount one : check.mounts()) {
      mounts.addObject().put("pod", one.pod()).put("node", one.node()).put("volume", one.volume());
    }
    return json;
  }

  /** Prints a document for each selected object, and on standard error what is left out. */
  static void printReplacements(MigrationReport report, PrintWriter out, PrintWriter err) {
    Consumer<String> print =
        manifest -> {
          out.print("---\n");
          Output.YAML.print(Json.parse(manifest), out);
        };
    CutOver check = report.cutOver().orElseThrow();
    for (CutOver.InlineVolume one : check.inlineVolumes()) {
      if (one.isSelected()) {
        one.replacement().forEach(print);
        one.problem().ifPresent(why -> err.println(one.workload() + " has no replacement: " + why));
      }
    }
    for (CutOver.ClassChange one : check.classes()) {
      if (one.isSelected()) {
        print.accept(one.replacement());
        one.notes().forEach(note -> err.println("class " + one.name() + ": " + note));
      }
    }
    for (VolumePlan one : report.volumes()) {
      one.replacement()
          .ifPresentOrElse(
              print,
              () ->
                  err.println(
                      one.name() + " has no replacement: " + String.join("; ", one.reasons())));
    }
  }
}
