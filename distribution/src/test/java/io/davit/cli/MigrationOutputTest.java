package io.davit.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.davit.core.internal.migration.CutOverFindings;
import io.davit.core.internal.migration.PlannedVolume;
import io.davit.core.internal.migration.Report;
import io.davit.core.kubernetes.VolumePlan;
import io.davit.core.kubernetes.VolumePlan.Status;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class MigrationOutputTest {
  private static final String NO_CLASS =
      "its class \"old\" has gone, so Kubernetes will not let it grow";

  private static final Report REPORT =
      new Report(
          List.of(
              volume("pvc-1", Status.READY, List.of(), List.of(NO_CLASS)),
              volume("pvc-2", Status.READY, List.of(), List.of(NO_CLASS)),
              volume(
                  "pvc-3", Status.SKIPPED, List.of("there is no Endpoints \u001b[2J"), List.of()),
              volume("pvc-4", Status.ALREADY_MIGRATED, List.of(), List.of())),
          Optional.of(
              new CutOverFindings(
                  "1.26",
                  Map.of("node2", List.of("pvc-3")),
                  List.of(
                      new CutOverFindings.Inline(
                          "Deployment storage/heketi",
                          "db",
                          true,
                          "heketi-db-0a1b2c3d",
                          "heketi-db",
                          List.of(object("inline-volume"), object("inline-claim")),
                          Optional.empty(),
                          true)),
                  List.of(
                      new CutOverFindings.OldClass(
                          "fast", true, object("class"), List.of(), false)),
                  List.of(new CutOverFindings.Mount("shop/web-0", "node1", "pvc-4")),
                  List.of(),
                  List.of("in-tree volumes: 3"))));

  private final StringWriter out = new StringWriter();

  private static String object(String name) {
    return Json.write(Json.object().put("name", name));
  }

  private static VolumePlan volume(
      String name, Status status, List<String> reasons, List<String> notes) {
    Optional<String> replacement = Optional.of(object(name)).filter(one -> reasons.isEmpty());
    return new PlannedVolume(
        name,
        Optional.of("shop/data"),
        Optional.of("old"),
        "2Gi",
        "Delete",
        status,
        reasons,
        notes,
        replacement);
  }

  @Test
  void aPlanGroupsItsRemarksAndEndsWithTheVerdict() {
    new MigrationText(REPORT, new PrintWriter(out)).print(false);

    assertThat(out.toString())
        .isEqualTo(
            """
            VOLUME   CLAIM       CLASS   SIZE   POLICY   STATUS
            pvc-1    shop/data   old     2Gi    Delete   ready
            pvc-2    shop/data   old     2Gi    Delete   ready
            pvc-3    shop/data   old     2Gi    Delete   skipped
            Volumes: 2 ready, 1 skipped, 1 already-migrated

            Skipped or failed:
              pvc-3:
                there is no Endpoints  [2J

            Notes:
              pvc-1, pvc-2:
                its class "old" has gone, so Kubernetes will not let it grow

            Nodes that use these volumes and lack Davit's driver:
              node2: pvc-3

            Workloads with an inline source, to edit once their replacements (-o yaml) are applied:
              Deployment storage/heketi, volume db (Heketi's own database: do this one first):
                use persistentVolumeClaim: {claimName: heketi-db}, bound to the volume heketi-db-0a1b2c3d

            Classes to replace (-o yaml), or to serve with the controller's --take-over:
              fast (default)

            Pods that hold an in-tree mount until they are replaced:
              shop/web-0 on node1: pvc-4

            Safe for Kubernetes 1.26 and later: not yet
              in-tree volumes: 3

            This is a plan, and nothing has changed. --apply carries it out.
            """);
  }

  @Test
  void jsonHasTheDocumentedFields() {
    JsonNode json = MigrationManifests.json(REPORT);

    assertThat(json.at("/volumes/3"))
        .isEqualTo(
            Json.parse(
                """
                {"name": "pvc-4", "claim": "shop/data", "class": "old", "size": "2Gi",
                 "reclaimPolicy": "Delete", "status": "already-migrated", "reasons": [], "notes": []}
                """));
    assertThat(json.path("cutOver"))
        .isEqualTo(
            Json.parse(
                """
                {"safe": false, "blockers": ["in-tree volumes: 3"], "warnings": [],
                 "nodesLackingDriver": [{"node": "node2", "volumes": ["pvc-3"]}],
                 "inlineVolumes": [{"workload": "Deployment storage/heketi", "volume": "db",
                   "heketiDatabase": true, "newVolume": "heketi-db-0a1b2c3d", "newClaim": "heketi-db"}],
                 "classes": [{"name": "fast", "default": true, "notes": []}],
                 "inTreeMounts": [{"pod": "shop/web-0", "node": "node1", "volume": "pvc-4"}]}
                """));
  }

  @Test
  void yamlHoldsOnlySelectedReplacementsAndSaysWhichAreMissing() {
    StringWriter err = new StringWriter();

    MigrationManifests.printReplacements(REPORT, new PrintWriter(out), new PrintWriter(err));

    assertThat(out.toString().replace("---\nname: ", "").lines())
        .containsExactly("inline-volume", "inline-claim", "pvc-1", "pvc-2", "pvc-4");
    assertThat(err.toString()).startsWith("pvc-3 has no replacement: there is no Endpoints");
  }
}
